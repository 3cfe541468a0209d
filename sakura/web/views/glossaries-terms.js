// A glossary's terms, as a table of fields. A row is saved when one of its fields is left.

import { ApiError } from "../shared/api.js";
import { button, iconButton, whileBusy } from "../shared/controls.js";
import { CHINESE, h, isComposing, JAPANESE, onTyped } from "../shared/dom.js";
import { notify, reported } from "../shared/notices.js";
import { VirtualList } from "../shared/virtual-list.js";
import { t } from "../shared/words.js";

const COLUMNS = { source: JAPANESE, target: CHINESE, note: CHINESE };

function termFields(attributes) {
  const input = ([name, lang]) => h("input", { name, lang, maxlength: 1000, autocomplete: "off", ...attributes(name) });
  const inputs = Object.entries(COLUMNS).map(input);
  return { inputs, read: () => Object.fromEntries(inputs.map(({ name, value }) => [name, value.trim()])) };
}

export class TermTable {
  #terms = [];
  #shown = [];
  #list;
  #change;
  search = onTyped(h("input.grow", { type: "search", placeholder: t("search"), "aria-label": t("search") }), () =>
    this.#draw(),
  );
  #nothing = h("p.muted.centred");

  /** `change` sends the body of a PATCH. */
  constructor(change, signal) {
    this.#change = change;
    this.#list = new VirtualList({ label: t("terms"), estimate: 45, signal, createRow: () => this.#row() });
    this.element = [this.#adder(), this.#nothing, this.#list.element];
  }

  /** The newest come first, next to where they are added. */
  setTerms(terms) {
    this.#terms = [...terms].reverse();
    this.#draw();
  }

  #draw() {
    const wanted = this.search.value.trim().toLowerCase();
    const matches = (term) => Object.keys(COLUMNS).some((name) => term[name].toLowerCase().includes(wanted));
    this.#shown = this.#terms.filter(matches);
    this.#nothing.textContent = this.#terms.length ? t("terms.noMatch") : t("terms.empty");
    this.#nothing.hidden = this.#shown.length > 0;
    this.#list.update(this.#shown.length);
  }

  #refuseTwin(source) {
    if (this.#terms.some((term) => term.source === source)) throw new ApiError("term_taken");
  }

  async #add(term) {
    this.#refuseTwin(term.source);
    await this.#change({ put: [term] });
    this.#terms.unshift(term);
    this.search.value = "";
    this.#draw();
    this.#list.scrollTo(0);
  }

  async #remove(term) {
    await this.#change({ remove: [term.source] });
    this.#terms = this.#terms.filter((other) => other !== term);
    this.#draw();
    notify(
      t("terms.removed", { name: term.source }),
      button(t("undo"), () => this.#add(term)),
    );
  }

  async #edit(term, edited) {
    const renamed = edited.source !== term.source;
    if (!edited.source) throw new ApiError("term_empty");
    if (renamed) this.#refuseTwin(edited.source);
    await this.#change({ remove: renamed ? [term.source] : [], put: [edited] });
    Object.assign(term, edited);
  }

  #adder() {
    const { inputs, read } = termFields((name) => ({
      placeholder: t(`term.${name}`),
      "aria-label": t(`term.new.${name}`),
      required: name === "source",
      pattern: name === "source" && ".*\\S.*",
    }));
    const add = h("button.button.primary", t("terms.add"));
    const onsubmit = (event) => {
      event.preventDefault();
      whileBusy(add, async () => {
        await this.#add(read());
        form.reset();
        inputs[0].focus();
      });
    };
    const form = h("form.term-row.adder", { onsubmit }, inputs, add);
    return form;
  }

  #row() {
    let term;
    let saving = Promise.resolve();
    const save = () => {
      const [original, edited] = [term, read()];
      element.classList.add("unsaved");
      saving = saving.then(
        reported(() => this.#edit(original, edited).then(() => element.classList.remove("unsaved"))),
      );
    };
    // Enter tries again after a failure, when the field has no change of its own to announce.
    const onkeydown = (event) => event.key === "Enter" && !isComposing(event) && element.matches(".unsaved") && save();
    const { inputs, read } = termFields((name) => ({
      "aria-label": t(`term.${name}`),
      placeholder: name === "target" && t("term.unused"),
      onchange: save,
      onkeydown,
    }));
    const element = h(
      "div.term-row",
      inputs,
      iconButton("remove", t("terms.remove"), () => saving.then(() => this.#remove(term))),
    );
    const show = (position) => {
      if (term === this.#shown[position]) return;
      term = this.#shown[position];
      element.classList.remove("unsaved");
      for (const input of inputs) input.value = term[input.name];
    };
    return { element, show };
  }
}
