// One job in the library. It is updated in place, so that an open menu or the focus survives each poll.

import { api, ApiError } from "../shared/api.js";
import { button, encodingSelect, field, glossaryOptions, menu, setOptions } from "../shared/controls.js";
import { confirmDeletion, dialog } from "../shared/dialog.js";
import { h, JAPANESE, redrawn } from "../shared/dom.js";
import { detail, notify, reported } from "../shared/notices.js";
import { isReady } from "../shared/status.js";
import { t } from "../shared/words.js";
import { downloadMenu, fractionDone, isActive, offerRedo, progressText } from "./jobs.js";
import { reviewNames } from "./names.js";
import { Drafts } from "./proofread-drafts.js";

function heading({ id, name, format, state }) {
  return [
    h("span.format", name.includes(".") ? name.split(".").pop() : format),
    h("h2", { lang: JAPANESE }, h("a", { href: `#/proofread/${id}` }, name)),
    h(`span.chip.${state}`, t(`job.${state}`)),
  ];
}

function counts({ untranslated, doubtful, edited }) {
  return [
    untranslated > 0 && h("span.chip.failed", t("count.untranslated", { count: untranslated })),
    doubtful > 0 && h("span.chip.warn", t("count.doubtful", { count: doubtful })),
    edited > 0 && h("span.chip", t("count.edited", { count: edited })),
  ];
}

function explanation({ state, message }) {
  if (state === "failed") return h("div.problem", h("p", t("job.failed.text")), detail(message));
  return message && h("div.muted", isActive({ state }) && h("p", t("job.waiting.text")), detail(message));
}

export class JobCard {
  #job;
  #refresh;
  #parts;
  #progress = h("progress", { max: 1 });
  #figures = h("span.muted");
  #glossary = h("select", { onchange: reported(() => this.#chooseGlossary()) });
  #toggle = button("", () => this.#control(isActive(this.#job) ? "pause" : "resume"));
  #proofread = h("a.button", t("nav.proofread"));

  constructor(refresh) {
    const [top, chips, why] = [h("div.job-title"), h("span.chips"), h("div")];
    this.#refresh = refresh;
    this.#parts = { top: redrawn(top, heading), chips: redrawn(chips, counts), why: redrawn(why, explanation) };
    const more = menu(t("more"), () => this.#moreItems());
    const actions = h(
      "div.actions",
      this.#toggle,
      this.#proofread,
      downloadMenu(() => this.#job),
    );
    const footer = h("div.toolbar", field(t("glossary"), this.#glossary), h("span.spacer"), actions);
    this.element = h(
      "article.card.job",
      h("header", top, more),
      this.#progress,
      h("div.figures", this.#figures, chips),
      why,
      footer,
    );
  }

  show(job, glossaries) {
    const { id, name, format, state, message, untranslated, doubtful, edited } = (this.#job = job);
    this.element.dataset.state = state;
    this.#parts.top({ id, name, format, state });
    this.#parts.chips({ untranslated, doubtful, edited });
    this.#parts.why({ state, message });
    this.#progress.value = fractionDone(job);
    this.#progress.setAttribute("aria-label", name);
    this.#figures.textContent = progressText(job);
    this.#proofread.href = `#/proofread/${id}`;
    setOptions(this.#glossary, glossaryOptions(glossaries), job.glossary ?? "");
    const resume = state === "done" || state === "failed" ? t("job.retry") : t("job.resume");
    const label = isActive(job) ? t("job.pause") : resume;
    if (this.#toggle.textContent !== label) this.#toggle.textContent = label;
    this.#toggle.hidden = state === "done" && !untranslated;
  }

  get #path() {
    return `v1/jobs/${this.#job.id}`;
  }

  #moreItems() {
    return [
      [t("names.find"), () => this.#findNames()],
      [t("job.redo"), () => this.#redo()],
      [t("job.edition"), () => this.#newEdition()],
      !["done", "cancelled"].includes(this.#job.state) && [t("job.cancel"), () => this.#control("cancel")],
      [t("delete"), () => this.#delete()],
    ];
  }

  async #control(action) {
    await api("POST", `${this.#path}/${action}`);
    await this.#refresh();
  }

  async #chooseGlossary() {
    await api("PATCH", this.#path, { json: { glossary: this.#glossary.value || null } });
    this.#refresh();
    await offerRedo(this.#path);
  }

  async #findNames() {
    const glossary = await reviewNames([this.#job], this.#job.glossary);
    if (glossary?.id) await offerRedo(`v1/glossaries/${glossary.id}`);
  }

  async #redo() {
    if (!(await offerRedo(this.#path, isReady()))) notify(t("redo.nothing"));
  }

  async #newEdition() {
    // A draft goes by its line's number, which a new edition changes.
    if (new Drafts(this.#job.id).indexes.length) throw new ApiError("unsaved");
    const file = h("input", { type: "file", required: true });
    const encoding = encodingSelect();
    await dialog({
      title: t("job.edition"),
      body: [h("p", t("job.edition.text")), field(t("file"), file), field(t("encoding"), encoding)],
      action: t("job.edition.upload"),
      submit: () => api("PUT", `${this.#path}/source`, { form: { file: file.files[0], encoding: encoding.value } }),
    });
    await this.#refresh();
  }

  async #delete() {
    const { id, name } = this.#job;
    if (await confirmDeletion(t("delete.title", { name }), t("job.delete.text"), () => api("DELETE", this.#path))) {
      new Drafts(id).clear();
    }
    await this.#refresh();
  }
}
