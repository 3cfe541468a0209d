// A glossary's terms, as a table of fields that follows other people's changes.

import { api, ApiError } from "../shared/api.js";
import { button } from "../shared/controls.js";
import { h, onTyped } from "../shared/dom.js";
import { Drafts } from "../shared/drafts.js";
import { notify, reported } from "../shared/notices.js";
import { VirtualList } from "../shared/virtual-list.js";
import { t } from "../shared/words.js";
import { FIELDS, patchTerms, termChanges } from "./glossaries/changes.js";
import { termFields, termRow } from "./glossaries/row.js";

const GENDERS = ["女性", "男性"];

const unadded = new Drafts("newTerm");
const newEntry = (term) => ({ key: `${Date.now()}${Math.random()}`, term });

export class TermTable {
  /** The newest come first, next to where they are added. */
  #entries = [];
  #shown = [];
  #list;
  #onChange;
  #revision;
  #writes = 0;
  search = onTyped(h("input.grow", { type: "search", placeholder: t("search"), "aria-label": t("search") }), () =>
    this.#filter(),
  );
  #nothing = h("p.muted.centred");

  /** `onChange` hears that the server has taken a change. */
  constructor(glossary, onChange, signal) {
    this.glossaryId = glossary.id;
    this.#onChange = onChange;
    this.#list = new VirtualList({
      label: t("terms"),
      estimate: 45,
      signal,
      createRow: () => termRow(this),
      positionOf: (row) => (this.#shown.includes(row.entry) ? this.#shown.indexOf(row.entry) : null),
    });
    const genders = h(
      "datalist",
      { id: "genders" },
      GENDERS.map((value) => h("option", { value })),
    );
    this.element = [this.#adder(), genders, this.#nothing, this.#list.element];
    this.#merge(glossary, true);
    this.#restoreDrafts();
    termChanges.addEventListener("term", ({ detail }) => this.#learn(detail.key, detail.term), { signal });
    termChanges.addEventListener("change", () => this.#draw(), { signal });
  }

  at(position) {
    return this.#shown[position];
  }

  /** Fetch the terms that have changed. Gives the glossary. */
  async sync(signal) {
    const writes = this.#writes;
    const get = (query) => api("GET", `v1/glossaries/${this.glossaryId}`, { query, signal });
    // An answer that crossed a change of ours may be older than that change. The next one will do.
    const crossed = () => writes !== this.#writes || this.#entries.some(({ key }) => termChanges.isSending(key));
    const glossary = await get({ since: this.#revision });
    if (glossary.revision === this.#revision || crossed()) return glossary;
    const known = new Set(this.#entries.flatMap(({ term }) => (term ? [term.source] : [])));
    const added = glossary.terms.filter(({ source }) => !known.has(source));
    const someAreGone = known.size + added.length !== glossary.size;
    const newer = someAreGone ? await get() : glossary;
    if (!crossed()) this.#merge(newer, someAreGone);
    return glossary;
  }

  /** With `whole`, a term that the glossary does not list is gone. */
  #merge({ terms, revision }, whole) {
    const unmatched = new Map(terms.map((term) => [term.source, term]));
    for (const entry of this.#entries) {
      const source = entry.term?.source;
      entry.term = unmatched.get(source) ?? (whole ? null : entry.term);
      unmatched.delete(source);
    }
    this.#entries = [...unmatched.values()].reverse().map(newEntry).concat(this.#entries);
    this.#revision = revision;
    this.#filter();
  }

  #restoreDrafts() {
    for (const [key, { glossary, seen }] of termChanges.drafts.entries) {
      if (glossary !== this.glossaryId) continue;
      const entry = seen && this.#entryOf(seen.source);
      if (entry && !termChanges.drafts.get(entry.key)) entry.key = key;
      else this.#entries.unshift({ key, term: entry?.term ?? null });
    }
    this.#filter();
  }

  #entryOf(source) {
    return this.#entries.find(({ term }) => term?.source === source);
  }

  /** The server has said what the term of the entry with this key is. */
  #learn(key, term) {
    const entry = this.#entries.find((one) => one.key === key);
    if (!entry) return;
    const twin = term && this.#entryOf(term.source);
    if (twin) twin.term = null;
    entry.term = term;
    this.#writes += 1;
    this.#draw();
    this.#onChange();
  }

  /** A term that is being changed stays in sight, whatever the search. */
  #filter() {
    const wanted = this.search.value.trim().toLowerCase();
    const matches = (term) => FIELDS.some((name) => term[name]?.toLowerCase().includes(wanted));
    const focused = this.#list.focused?.entry;
    this.#entries = this.#entries.filter(({ key, term }) => term || termChanges.drafts.get(key));
    this.#shown = this.#entries.filter(
      (entry) => entry === focused || termChanges.drafts.get(entry.key) || matches(entry.term),
    );
    this.#draw();
  }

  #draw() {
    this.#shown = this.#shown.filter(({ key, term }) => term || termChanges.drafts.get(key));
    this.#nothing.textContent = this.search.value ? t("terms.noMatch") : t("terms.empty");
    this.#nothing.hidden = this.#shown.length > 0;
    this.#list.update(this.#shown.length);
  }

  discard({ key }) {
    termChanges.set(key, undefined);
  }

  /** Save a draft over a term that its writer has now seen. */
  overrule({ key, term }) {
    termChanges.amend(key, { seen: term });
    return termChanges.save(key);
  }

  async remove(entry) {
    await termChanges.sent(entry.key);
    const { key, term } = entry;
    if (!term) return this.discard(entry);
    try {
      await patchTerms(this.glossaryId, { remove: [{ source: term.source, revision: term.revision }] });
    } catch (error) {
      if (error.code !== "conflict") throw error;
      this.#learn(key, error.details.term);
      if (entry.term) throw new ApiError("term_changed");
    }
    this.discard(entry);
    this.#learn(key, null);
    notify(
      t("terms.removed", { name: term.source }),
      button(t("undo"), () => this.#add(term)),
    );
  }

  /** The row is there at once, so the next term can be typed while this one is being saved. */
  #add(term) {
    const source = term.source.trim();
    const sourceOf = (entry) => (termChanges.drafts.get(entry.key)?.term ?? entry.term)?.source.trim();
    if (this.#entries.some((entry) => sourceOf(entry) === source)) throw new ApiError("term_taken");
    const entry = newEntry(null);
    termChanges.set(entry.key, { glossary: this.glossaryId, seen: null, term });
    this.#entries.unshift(entry);
    this.search.value = "";
    this.#filter();
    this.#list.scrollTo(0);
    termChanges.save(entry.key);
  }

  #adder() {
    const { inputs, read, write } = termFields((name) => ({
      placeholder: t(`term.${name}`),
      "aria-label": t(`term.new.${name}`),
      required: name === "source",
      pattern: name === "source" && ".*\\S.*",
      oninput: () => unadded.set(this.glossaryId, inputs.some(({ value }) => value) ? read() : undefined),
    }));
    const onsubmit = reported((event) => {
      event.preventDefault();
      this.#add(read());
      write({});
      unadded.set(this.glossaryId, undefined);
      inputs[0].focus();
    });
    write(unadded.get(this.glossaryId) ?? {});
    return h("form.term-row.adder", { onsubmit }, inputs, h("button.button.primary", t("terms.add")));
  }
}
