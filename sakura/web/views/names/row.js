// One name in the review. What the user does to it is a draft until the review is accepted.

import { checkbox, checkField, iconButton, setOptions } from "../../shared/controls.js";
import { CHINESE, h, JAPANESE, marked } from "../../shared/dom.js";
import { isWorded, joined, t } from "../../shared/words.js";

// The values reach the model's prompt, so they are Chinese in both of the page's languages.
const genders = () => [
  ["", t("names.gender.unknown")],
  ["男性", t("names.gender.male")],
  ["女性", t("names.gender.female")],
];

function evidenceFor({ source, count, evidence, sample, parts, gender, gender_evidence }) {
  const quoted = (text) => h("span.sample", { lang: JAPANESE }, marked(text, [{ text: source, kind: "term" }]));
  const why = joined(
    count ? t("names.count", { count }) : t("names.added"),
    isWorded(`evidence.${evidence}`) && t(`evidence.${evidence}`),
    parts?.length && t("names.fullName", { parts: parts.join(" + ") }),
  );
  const suggested = gender && t("names.genderEvidence", { gender: new Map(genders()).get(gender) });
  return h(
    "div.name-evidence",
    h("p.muted", why),
    sample && h("p", quoted(sample)),
    suggested && h("p.muted", suggested, " ", quoted(gender_evidence)),
  );
}

export class NameRow {
  #drafts;
  #rejected;
  #wanted = checkbox({ onchange: () => this.#decide(this.#wanted.checked, !this.#wanted.checked) });
  #verdict = h("span.chip.warn", t("names.rejected"));
  #target;
  #gender;
  #note;

  /** `onRespelt(before, after)` is told when the user changes the Chinese. */
  constructor(proposal, drafts, onRespelt) {
    const { source: name, reading } = proposal;
    const { target = "", gender = "", note = "", wanted, rejected } = { ...proposal, ...drafts.get(name) };
    const save = () => this.#decide(this.wanted, this.#rejected);
    let before = target;
    const onchange = () => {
      onRespelt(before, this.target);
      before = this.target;
    };
    this.proposal = proposal;
    this.#drafts = drafts;
    this.#target = h("input", {
      lang: CHINESE,
      value: target,
      "aria-label": t("names.target", { name }),
      onfocus: () => (before = this.target),
      oninput: () => this.#decide(Boolean(this.target), false),
      onchange,
    });
    this.#gender = h("select", { "aria-label": t("names.gender", { name }), onchange: save });
    setOptions(this.#gender, genders(), gender);
    const noteLabels = { "aria-label": t("names.note", { name }), placeholder: t("names.note.hint") };
    this.#note = h("input", { lang: CHINESE, value: note, oninput: save, ...noteLabels });
    this.element = h(
      proposal.parts?.length ? "div.name-row.full-name" : "div.name-row",
      checkField(h("ruby", { lang: JAPANESE }, name, reading && h("rt", reading)), this.#wanted),
      this.#target,
      this.#gender,
      this.#note,
      iconButton("close", t("names.reject", { name }), () => this.#decide(false, true)),
      h("div.name-about", this.#verdict, evidenceFor(proposal)),
    );
    this.#show(wanted ?? Boolean(target), rejected ?? false);
  }

  get target() {
    return this.#target.value.trim();
  }

  set target(text) {
    this.#target.value = text;
    this.#decide(this.wanted, this.#rejected);
  }

  get wanted() {
    return this.#wanted.checked;
  }

  /** Unlike unticking one name, this rejects nothing. */
  set wanted(wanted) {
    this.#decide(wanted, this.#rejected && !wanted);
  }

  get rejected() {
    return this.#rejected;
  }

  get term() {
    const { source, kind = "" } = this.proposal;
    return { source, target: this.target, note: this.#note.value, gender: this.#gender.value, kind };
  }

  focus() {
    this.#target.focus();
  }

  #show(wanted, rejected) {
    this.#wanted.checked = wanted;
    this.#rejected = rejected;
    this.#verdict.hidden = !rejected;
  }

  #decide(wanted, rejected) {
    this.#show(wanted, rejected);
    // An empty field is left out, so that it does not hide what the model proposes next time.
    const { target, note, gender } = this.term;
    const added = !this.proposal.count;
    this.#drafts.set(this.proposal.source, { ...(target && { target }), note, gender, wanted, rejected, added });
  }
}
