// One line in Proofread. Its translation is a real text field, over a copy that gives it its height and highlights.

import { iconButton } from "../shared/controls.js";
import { CHINESE, fill, h, isComposing, JAPANESE, marked, redrawn } from "../shared/dom.js";
import { reported } from "../shared/notices.js";
import { t } from "../shared/words.js";
import { lineClash } from "./proofread/unsaved.js";
import { clashes, corrections, keyOf, type } from "./proofread/corrections.js";
import { showHistory } from "./proofread/history.js";
import { formerSource, notes } from "./proofread/notes.js";

export class SegmentRow {
  #sheet;
  #position;
  #segment;
  #drawn;
  #file = h("h2.file-name", { lang: JAPANESE });
  #number = h("button.line-number", {
    type: "button",
    tabindex: -1,
    onclick: () => this.#sheet.goTo(this.#segment),
  });
  #source = h("div.original");
  #copy = h("p", { "aria-hidden": "true" });
  #notes = h("div");
  #clash = h("div");
  #drawClash = redrawn(this.#clash, (clash) => clash && lineClash(this.#key, clash.draft, clash.present));
  #actions = h("div.row-actions");
  #field = h("textarea", {
    rows: 1,
    spellcheck: "false",
    enterkeyhint: "next",
    oninput: () => type(this.#segment, this.#field.value),
    onkeydown: (event) => this.#pressed(event),
  });

  constructor(sheet) {
    this.#sheet = sheet;
    const editable = h("div.editable", { lang: CHINESE }, this.#copy, this.#field);
    const target = h("div.target", editable, this.#clash, this.#notes);
    const onfocusout = (event) => this.#left(event);
    this.element = h("div.pair.segment", { onfocusout }, this.#number, this.#source, target, this.#actions, this.#file);
    // Safari gives a button no focus, so pressing "discard" would count as leaving the row, which saves.
    this.#actions.addEventListener("mousedown", (event) => event.preventDefault());
  }

  get id() {
    return this.#segment?.id;
  }

  get #key() {
    return keyOf(this.#segment);
  }

  show(position) {
    this.#position = position;
    const segment = this.#sheet.at(position);
    const typing = this.#segment && document.activeElement === this.#field;
    if (!typing || segment?.id === this.id) this.#segment = segment;
    this.#draw();
  }

  focus(options) {
    this.#field.focus(options);
    this.#field.setSelectionRange(this.#field.value.length, this.#field.value.length);
  }

  /** The line that a draft would overwrite, null if it is gone, or undefined if nothing is in the draft's way. */
  #obstacle(draft) {
    if (!draft || corrections.isSending(this.#key)) return undefined;
    if (draft.present === null) return null;
    return clashes(draft, this.#segment) ? this.#segment : undefined;
  }

  #draw() {
    const segment = this.#segment;
    this.element.classList.toggle("unloaded", !segment);
    if (!segment) return;
    const draft = corrections.drafts.get(this.#key);
    const present = this.#obstacle(draft);
    const file = this.#sheet.fileStartingAt(this.#position);
    const text = draft?.text ?? segment.text ?? "";
    const marks = [{ text: this.#sheet.search, kind: "found" }];
    // Setting the value would end a composition and move the caret, so a field that has it already is left alone.
    if (this.#field.value !== text.replace(/\r\n?/g, "\n")) this.#field.value = text;
    const blank = !text && h("span.blank", { lang: document.documentElement.lang }, t(`segment.${segment.state}`));
    fill(this.#copy, blank || marked(text, marks), "\n");
    this.#drawClash(present !== undefined && { draft: { text, seen: draft.seen }, present });

    const drawn = JSON.stringify([segment, !draft, file, this.#sheet.search]);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    this.element.dataset.state = draft ? "unsaved" : segment.state;
    this.element.dataset.kind = segment.kind;
    this.element.classList.toggle("doubtful", segment.warnings.length > 0);
    fill(this.#file, file);
    this.#number.textContent = segment.index + 1;
    this.#number.title = segment.place;
    this.#field.setAttribute("aria-label", t("segment.label", { line: String(segment.index + 1) }));
    const speaker = segment.speaker && h("span.speaker", segment.speaker);
    const source = h("p.source", { lang: JAPANESE }, speaker, marked(segment.source, marks));
    fill(this.#source, source, formerSource(segment));
    fill(
      this.#notes,
      notes(segment, (other) => this.#sheet.correct(segment, other)),
    );
    const focused = [...this.#actions.children].indexOf(document.activeElement);
    fill(this.#actions, draft ? this.#draftButtons() : this.#buttons());
    if (focused >= 0) (this.#actions.children[focused] ?? this.#field).focus({ preventScroll: true });
  }

  #draftButtons() {
    return [
      iconButton("save", t("save"), () => corrections.save(this.#key)),
      iconButton("close", t("segment.discard"), () => corrections.set(this.#key, undefined)),
    ];
  }

  #buttons() {
    const [sheet, segment] = [this.#sheet, this.#segment];
    const review = iconButton("reviewed", t("segment.reviewed"), () => sheet.review(segment, !segment.reviewed));
    review.setAttribute("aria-pressed", segment.reviewed);
    const restore = (text) => sheet.correct(segment, text);
    return [
      segment.state === "edited"
        ? iconButton("undo", t("segment.unedit"), () => sheet.unedit(segment))
        : segment.state !== "kept" && iconButton("again", t("segment.again"), () => sheet.retranslate(segment)),
      iconButton("history", t("segment.history"), () => showHistory(segment, restore)),
      segment.text !== null && review,
    ];
  }

  #pressed(event) {
    if (isComposing(event)) return;
    if (event.key === "Escape") {
      if (this.element.dataset.state === "unsaved") corrections.set(this.#key, undefined);
      else this.#sheet.element.focus({ preventScroll: true });
    } else if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      if ((event.ctrlKey || event.metaKey) && this.#field.value)
        reported(() => this.#sheet.review(this.#segment, true))();
      else corrections.save(this.#key);
      this.#sheet.focus(this.#position + 1);
    } else if (event.altKey && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
      event.preventDefault();
      this.#sheet.focus(this.#position + (event.key === "ArrowDown" ? 1 : -1));
    }
  }

  /** Leaving the row saves it. Looking at another window, such as a dictionary, does not. */
  #left({ relatedTarget }) {
    if (!this.#segment || !document.hasFocus() || this.element.contains(relatedTarget)) return;
    // This can be called while rows are being removed, and saving draws them again.
    const key = this.#key;
    if (!this.#clash.hasChildNodes()) queueMicrotask(() => corrections.save(key));
  }
}
