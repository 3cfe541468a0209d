// One line in Proofread. Its translation is a real text field, over a copy that gives it its height and highlights.

import { iconButton } from "../shared/controls.js";
import { CHINESE, fill, h, isComposing, JAPANESE, marked } from "../shared/dom.js";
import { warning } from "../shared/notices.js";
import { t } from "../shared/words.js";

export class SegmentRow {
  #sheet;
  #position;
  #segment;
  #drawn;
  #number = h("button.line-number", {
    type: "button",
    tabindex: -1,
    onclick: () => this.#sheet.goTo(this.#segment.index),
  });
  #source = h("p.source", { lang: JAPANESE });
  #copy = h("p", { "aria-hidden": "true" });
  #notes = h("div");
  #actions = h("div.row-actions");
  #field = h("textarea", {
    rows: 1,
    spellcheck: "false",
    enterkeyhint: "next",
    oninput: () => this.#typed(),
    onkeydown: (event) => this.#pressed(event),
  });

  constructor(sheet) {
    this.#sheet = sheet;
    const target = h("div.target", h("div.editable", { lang: CHINESE }, this.#copy, this.#field), this.#notes);
    const onfocusout = (event) => this.#left(event);
    this.element = h("div.pair.segment", { onfocusout }, this.#number, this.#source, target, this.#actions);
    // Safari gives a button no focus, so pressing "discard" would count as leaving the row, which saves.
    this.#actions.addEventListener("mousedown", (event) => event.preventDefault());
  }

  show(position) {
    this.#position = position;
    const segment = this.#sheet.at(position);
    const typing = this.#segment && document.activeElement === this.#field;
    if (!typing || segment?.index === this.#segment.index) this.#segment = segment;
    this.#draw();
  }

  focus() {
    this.#field.focus();
    this.#field.setSelectionRange(this.#field.value.length, this.#field.value.length);
  }

  #draw() {
    const segment = this.#segment;
    this.element.classList.toggle("unloaded", !segment);
    if (!segment) return;
    const draft = this.#sheet.drafts.get(segment.index);
    const text = draft ?? segment.text ?? "";
    const marks = [{ text: this.#sheet.search, kind: "found" }];
    // Setting the value would end a composition and move the caret, so a field that has it already is left alone.
    if (this.#field.value !== text.replace(/\r\n?/g, "\n")) this.#field.value = text;
    const blank = !text && h("span.blank", { lang: document.documentElement.lang }, t(`segment.${segment.state}`));
    fill(this.#copy, blank || marked(text, marks), "\n");

    const drawn = JSON.stringify([segment, draft === undefined, this.#sheet.search]);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    this.element.dataset.state = draft === undefined ? segment.state : "unsaved";
    this.element.dataset.kind = segment.kind;
    this.element.classList.toggle("doubtful", segment.warnings.length > 0);
    this.#number.textContent = segment.index + 1;
    this.#number.title = segment.place;
    this.#field.setAttribute("aria-label", t("segment.label", { line: String(segment.index + 1) }));
    fill(this.#source, segment.speaker && h("span.speaker", segment.speaker), marked(segment.source, marks));
    fill(this.#notes, segment.warnings.map(warning));
    const focused = this.#actions.contains(document.activeElement);
    fill(this.#actions, this.#buttons(draft !== undefined));
    if (focused) this.#actions.firstChild?.focus({ preventScroll: true });
  }

  #buttons(unsaved) {
    const [sheet, segment] = [this.#sheet, this.#segment];
    if (unsaved) {
      return [
        iconButton("save", t("segment.save"), () => sheet.save(segment.index)),
        iconButton("close", t("segment.discard"), () => this.#discard()),
      ];
    }
    if (segment.state === "edited") return iconButton("undo", t("segment.unedit"), () => sheet.unedit(segment));
    return segment.state !== "kept" && iconButton("again", t("segment.again"), () => this.#retranslate());
  }

  #retranslate() {
    // The focus keeps the row in a filtered list, where a mended line would vanish before it could be read.
    this.#actions.firstChild.focus({ preventScroll: true });
    return this.#sheet.retranslate(this.#segment.index);
  }

  #typed() {
    this.#sheet.setDraft(this.#segment, this.#field.value);
    this.#draw();
  }

  #discard() {
    this.#sheet.setDraft(this.#segment, undefined);
    this.#draw();
  }

  #pressed(event) {
    if (isComposing(event)) return;
    if (event.key === "Escape") {
      if (this.element.dataset.state === "unsaved") this.#discard();
      else this.#sheet.element.focus({ preventScroll: true });
    } else if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      this.#sheet.save(this.#segment.index);
      this.#sheet.focus(this.#position + 1);
    } else if (event.altKey && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
      event.preventDefault();
      this.#sheet.focus(this.#position + (event.key === "ArrowDown" ? 1 : -1));
    }
  }

  /** Leaving the row saves it. Looking at another window, such as a dictionary, does not. */
  #left({ relatedTarget }) {
    if (this.#segment && document.hasFocus() && !this.element.contains(relatedTarget))
      this.#sheet.save(this.#segment.index);
  }
}
