// The user's name, which goes into the history of what they change. It is "" once they have declined to give one.

import { button, field } from "./controls.js";
import { dialog } from "./dialog.js";
import { h } from "./dom.js";
import { recall, remember } from "./storage.js";
import { t } from "./words.js";

const nameInput = () =>
  h("input", {
    value: recall("author") ?? "",
    maxlength: 60,
    placeholder: t("author.name"),
    autocomplete: "nickname",
    "aria-label": t("author.name"),
  });

export function changeAuthor() {
  const name = nameInput();
  const submit = () => {
    remember("author", name.value.trim());
    document.querySelector(".author-question")?.remove();
    return true;
  };
  const body = [h("p", t("author.text")), field(t("author.name"), name)];
  return dialog({ title: t("author.title"), body, action: t("save"), submit });
}

/** The question, until it has been answered once. It stands beside the work, so that it interrupts nothing. */
export function authorQuestion() {
  if (recall("author") !== null) return null;
  const name = nameInput();
  const answer = (value) => {
    remember("author", value);
    form.remove();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    answer(name.value.trim());
  };
  const decline = button(t("author.decline"), () => answer(""), { kind: "quiet" });
  const controls = h("div.actions", name, h("button.button", t("author.accept")), decline);
  const form = h("form.callout.author-question", { onsubmit }, h("p", t("author.question")), controls);
  return form;
}
