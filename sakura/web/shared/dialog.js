// Modal questions.

import { field, whileBusy } from "./controls.js";
import { fill, h, isComposing } from "./dom.js";
import { t } from "./words.js";

/**
 * Show `body` under `title`. Resolves with what `submit` returns, or with null when the user declines.
 * The dialog stays open if `submit` fails or returns undefined.
 */
export function dialog({ title, body, action, submit = () => true, kind = "primary", wide, required, decline }) {
  let result = null;
  const problems = h("div.dialog-problem");
  const accept = h(`button.button.${kind}`, action);
  const cancel = h("button.button", { type: "button", onclick: () => element.close() }, decline ?? t("cancel"));
  const onsubmit = (event) => {
    event.preventDefault();
    whileBusy(accept, async () => {
      fill(problems);
      result = (await submit()) ?? null;
      if (result !== null) element.close();
    });
  };
  // Escape also ends a composition, and then must not close the dialog.
  const onkeydown = (event) => event.key === "Escape" && (required || isComposing(event)) && event.preventDefault();
  const footer = h("footer", !required && cancel, accept);
  const form = h("form", { onsubmit }, h("h2", title), h("div.dialog-body", body), problems, footer);
  const element = h(wide ? "dialog.wide" : "dialog", { "aria-label": title, onkeydown }, form);
  element.classList.toggle("required", Boolean(required));
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      if (required && result === null) return element.showModal();
      element.remove();
      resolve(result);
    });
  });
}

export function confirmDeletion(title, text, submit) {
  return dialog({
    title,
    body: h("p", text),
    action: t("delete"),
    kind: "danger",
    submit: () => submit().then(() => true),
  });
}

export function askForName({ title, action, value = "", submit }) {
  const name = h("input", { value, required: true, maxlength: 200, pattern: ".*\\S.*" });
  return dialog({ title, action, body: field(t("name"), name), submit: () => submit(name.value.trim()) });
}
