// One term, as a row of fields. It is saved when one of them is left.

import { clashPanel } from "../../shared/clash.js";
import { iconButton } from "../../shared/controls.js";
import { CHINESE, h, isComposing, JAPANESE, redrawn } from "../../shared/dom.js";
import { joined, t } from "../../shared/words.js";
import { areSame, FIELDS, termChanges } from "./changes.js";

/** `attributes(name)` gives those of each field. */
export function termFields(attributes) {
  const input = (name) =>
    h("input", {
      name,
      lang: name === "source" ? JAPANESE : CHINESE,
      maxlength: 1000,
      autocomplete: "off",
      list: name === "gender" && "genders",
      ...attributes(name),
    });
  const inputs = FIELDS.map(input);
  const read = () => Object.fromEntries(inputs.map(({ name, value }) => [name, value]));
  // Setting a value would end a composition and move the caret, so a field that has it already is left alone.
  const write = (term) => {
    for (const field of inputs) if (field.value !== (term[field.name] ?? "")) field.value = term[field.name] ?? "";
  };
  return { inputs, read, write };
}

const inWords = (term) => joined(`${term.source} → ${term.target}`, term.gender, term.kind, term.note);

/** An entry is `{key, term}`: the key of its draft, and the term as the server has it, if it does. */
export function termRow(table) {
  const row = { entry: null };
  const draft = () => termChanges.drafts.get(row.entry.key);

  function typed() {
    const { key, term: seen } = row.entry;
    const term = { ...seen, ...draft()?.term, ...read() };
    const unchanged = seen && FIELDS.every((name) => term[name] === (seen[name] ?? "")) && !termChanges.isSending(key);
    termChanges.set(key, unchanged ? undefined : { glossary: table.glossaryId, seen, ...draft(), term, due: false });
  }

  function save() {
    const { key } = row.entry;
    // This can be called while rows are being removed, and saving draws them again.
    if (!clash.hasChildNodes()) queueMicrotask(() => termChanges.save(key));
  }

  function onkeydown(event) {
    if (isComposing(event)) return;
    if (event.key === "Enter") save();
    else if (event.key === "Escape") table.discard(row.entry);
  }

  const { inputs, read, write } = termFields((name) => ({
    "aria-label": t(`term.${name}`),
    placeholder: name === "target" && t("term.unused"),
    oninput: typed,
    onblur: () => document.hasFocus() && save(),
    onkeydown,
  }));
  const clash = h("div.across");
  const drawClash = redrawn(clash, (texts) => {
    if (!texts) return null;
    const title = t(texts.theirs === null ? "clash.termGone" : "clash.term");
    return clashPanel({ title, ...texts, keep: () => table.overrule(row.entry), drop: () => table.discard(row.entry) });
  });
  const remove = iconButton("remove", t("terms.remove"), () => table.remove(row.entry));
  row.element = h("div.term-row", inputs, remove, clash);

  row.show = (position) => {
    row.entry = table.at(position);
    const { key, term: present } = row.entry;
    const { term, seen } = draft() ?? {};
    write(term ?? present ?? {});
    row.element.classList.toggle("unsaved", Boolean(term));
    const overtaken = term && seen?.revision !== present?.revision && !(present && areSame(present, term));
    drawClash(overtaken && !termChanges.isSending(key) && { theirs: present && inWords(present), mine: inWords(term) });
  };
  return row;
}
