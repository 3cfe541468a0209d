// One job in the library. It is updated in place, so that an open menu or the focus survives each poll.

import { api } from "../shared/api.js";
import { button, field, menu, setOptions } from "../shared/controls.js";
import { confirmDeletion, dialog } from "../shared/dialog.js";
import { h, JAPANESE, redrawn } from "../shared/dom.js";
import { detail, notify, reported } from "../shared/notices.js";
import { isReady } from "../shared/status.js";
import { sentences, t } from "../shared/words.js";
import { showChanges } from "./proofread/changes.js";
import { discardCorrections } from "./proofread/corrections.js";
import { jobItems } from "./exchange/exchange.js";
import {
  countChips,
  counts,
  downloadMenu,
  fractionDone,
  isActive,
  offerRedo,
  outcome,
  ownGlossaryOptions,
  progressText,
  projectName,
  stateChip,
} from "./jobs.js";
import { newEdition, showStrays } from "./library/edition.js";
import { showReport } from "./library/report.js";
import { reviewNames } from "./names.js";

function heading({ id, name, format, state }) {
  return [
    h("span.format", name.includes(".") ? name.split(".").pop() : format),
    h("h2", { lang: JAPANESE }, h("a", { href: `#/proofread/${id}` }, name)),
    stateChip(state),
  ];
}

function explanation({ id, state, message, untranslated, segments }) {
  if (state === "failed") return h("div.problem", detail(message), h("p", t("job.failed.text")));
  if (!segments) {
    return h(
      "div.toolbar",
      h("p.muted", t("job.nothing")),
      button(t("report.title"), () => showReport({ id }), { kind: "quiet" }),
    );
  }
  if (state === "done" && untranslated) return h("div.problem", detail(message));
  return message && h("div.muted", isActive({ state }) && h("p", t("job.waiting.text")), detail(message));
}

export class JobCard {
  #job;
  #surroundings;
  #refresh;
  #parts;
  #progress = h("progress", { max: 1 });
  #figures = h("span.muted");
  #glossary = h("select", { onchange: reported(() => this.#chooseGlossary()) });
  #toggle = button("", () => this.#control(isActive(this.#job) ? "pause" : "resume"));
  #proofread = h("a.button", t("nav.proofread"));
  #strays = button("", () => showStrays(this.#job.id), { kind: "unsaved" });
  #download = downloadMenu(() => this.#job);

  constructor(refresh) {
    const [top, chips, why, notices] = [h("div.job-title"), h("span.chips"), h("div"), h("div")];
    this.#refresh = refresh;
    this.#parts = {
      top: redrawn(top, heading),
      chips: redrawn(chips, countChips),
      why: redrawn(why, explanation),
      notices: redrawn(notices, (all) => all.map((notice) => h("p.muted.small", notice.message))),
    };
    const more = menu(t("more"), () => this.#moreItems());
    const actions = h("div.actions", this.#toggle, this.#proofread, this.#download);
    const footer = h("div.toolbar", field(t("glossary"), this.#glossary), h("span.spacer"), actions);
    this.element = h(
      "article.card.job",
      h("header", top, more),
      this.#progress,
      h("div.figures", this.#figures, chips, this.#strays),
      why,
      notices,
      footer,
    );
  }

  /** `surroundings` is the job's project, and all the projects and glossaries. */
  show(job, surroundings) {
    const { id, name, format, state, message, untranslated, segments, stray } = (this.#job = job);
    const { project, glossaries } = (this.#surroundings = surroundings);
    this.element.dataset.state = state;
    this.element.classList.toggle("textless", !segments);
    this.#parts.top({ id, name, format, state: outcome(job) });
    this.#parts.chips(counts(job, `#/proofread/${id}`));
    this.#parts.why({ id, state, message, untranslated, segments });
    this.#parts.notices(job.notices);
    this.#strays.textContent = t("count.stray", { count: stray });
    this.#strays.hidden = !stray;
    this.#download.hidden = untranslated === segments;
    this.#progress.value = fractionDone(job);
    this.#progress.setAttribute("aria-label", name);
    this.#figures.textContent = progressText(job);
    this.#proofread.href = `#/proofread/${id}`;
    setOptions(this.#glossary, ownGlossaryOptions(project, glossaries), job.glossary ?? "");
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
      [t("job.afresh"), () => this.#afresh()],
      [t("job.edition"), () => newEdition(this.#job, this.#refresh)],
      ...jobItems(this.#job, this.#refresh),
      [t("changes.title"), () => showChanges(this.#path)],
      [t("report.title"), () => showReport(this.#job)],
      this.#surroundings.projects.length > 1 && [t("job.move"), () => this.#move()],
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
    const glossary = await reviewNames([this.#job], this.#job.glossary ?? this.#surroundings.project.glossary);
    if (glossary?.id) await offerRedo(`v1/glossaries/${glossary.id}`);
  }

  async #redo() {
    if (!(await offerRedo(this.#path, isReady()))) notify(t("redo.nothing"));
  }

  async #afresh() {
    const submit = () => api("POST", `${this.#path}/afresh`);
    await dialog({ title: t("job.afresh"), body: h("p", t("job.afresh.text")), action: t("job.afresh.start"), submit });
    await this.#refresh();
  }

  async #move() {
    const others = this.#surroundings.projects.filter(({ id }) => id !== this.#job.project);
    const project = setOptions(
      h("select"),
      others.map((other) => [other.id, projectName(other)]),
    );
    const moved = await dialog({
      title: t("job.move"),
      body: [h("p", t("job.move.text")), field(t("project"), project)],
      action: t("job.move.start"),
      submit: () => api("PATCH", this.#path, { json: { project: project.value } }),
    });
    await this.#refresh();
    if (moved) await offerRedo(this.#path);
  }

  async #delete() {
    const { id, name } = this.#job;
    const text = sentences(t("job.delete.text"), t("delete.backups"));
    const submit = () => api("DELETE", this.#path, { query: { forget: true } });
    if (await confirmDeletion(t("delete.title", { name }), text, submit)) discardCorrections([id]);
    await this.#refresh();
  }
}
