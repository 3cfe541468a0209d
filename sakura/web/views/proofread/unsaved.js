// The corrections that the server does not have, and what can be done about each.

import { clashPanel } from "../../shared/clash.js";
import { button } from "../../shared/controls.js";
import { dialog } from "../../shared/dialog.js";
import { CHINESE, h, JAPANESE, redrawn } from "../../shared/dom.js";
import { joined, t } from "../../shared/words.js";
import { corrections, overrule } from "./corrections.js";

/** A draft against the line as it is now, which is null if the line is gone. */
export function lineClash(key, { text, seen }, present) {
  const cause = !present ? "gone" : present.source === seen.source ? "edited" : "source";
  return clashPanel({
    title: cause === "edited" && present.author ? t("clash.editedBy", present) : t(`clash.${cause}`),
    theirs: present && (present.text ?? ""),
    mine: text,
    keep: present && (() => overrule(present)),
    drop: () => corrections.set(key, undefined),
  });
}

function entry([key, draft]) {
  const { job, file, index, source } = draft.present ?? draft.seen;
  const waiting = () => [
    h("p", { lang: CHINESE }, draft.text),
    h(
      "div.actions",
      button(t("save"), () => corrections.save(key)),
      button(t("discard"), () => corrections.set(key, undefined)),
    ),
  ];
  const line = joined(file, t("place.line", { at: String(index + 1) }));
  return h(
    "div",
    draft.present !== null && h("a.link.small", { href: `#/proofread/${job}?line=${index + 1}` }, line),
    h("p.sample", { lang: JAPANESE }, source),
    draft.present === undefined ? waiting() : lineClash(key, draft, draft.present),
  );
}

export async function showUnsaved() {
  const body = h("div.choices");
  const draw = redrawn(body, (entries) => (entries.length ? entries.map(entry) : h("p", t("unsaved.none"))));
  const show = () => draw(corrections.drafts.entries);
  corrections.addEventListener("change", show);
  show();
  await dialog({ title: t("unsaved.title"), body, wide: true });
  corrections.removeEventListener("change", show);
}

/** Shows while there are unsaved corrections, and opens the list of them. */
export function unsavedButton(signal) {
  const element = button("", showUnsaved, { kind: "unsaved" });
  const show = () => {
    const count = corrections.drafts.entries.length;
    element.textContent = t("unsaved.count", { count });
    element.hidden = !count;
  };
  corrections.addEventListener("change", show, { signal });
  show();
  return element;
}
