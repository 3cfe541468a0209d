// Review the names that the scan proposes for a glossary.

import { api } from "../shared/api.js";
import { button, checkbox, checkField, iconButton } from "../shared/controls.js";
import { dialog } from "../shared/dialog.js";
import { fill, h, isComposing, JAPANESE } from "../shared/dom.js";
import { Drafts } from "../shared/drafts.js";
import { detail, problem } from "../shared/notices.js";
import { isReady } from "../shared/status.js";
import { t } from "../shared/words.js";
import { dictionaryOffer } from "./names/dictionary.js";
import { NameRow } from "./names/row.js";

const ENGINE_FAULTS = ["engine_unavailable", "generation_failed", "server_busy"];

/** A glossary for jobs that have none, named after the first. */
async function glossaryFor(jobs) {
  const taken = new Set((await api("GET", "v1/glossaries")).data.map(({ name }) => name.toLowerCase()));
  const stem =
    jobs[0].name
      .replace(/\.\w+$/, "")
      .slice(0, 150)
      .trim() || t("glossary");
  let name = stem;
  for (let copy = 2; taken.has(name.toLowerCase()); copy++) name = `${stem} ${copy}`;
  const { id } = await api("POST", "v1/glossaries", { json: { name } });
  for (const job of jobs) await api("PATCH", `v1/jobs/${job.id}`, { json: { glossary: id } });
  return id;
}

/** If the engine fails, the names come without their Chinese, and with the `fault`. */
async function scan(json, signal) {
  try {
    return await api("POST", "v1/names", { json, signal });
  } catch (fault) {
    if (!json.translate || !ENGINE_FAULTS.includes(fault.code)) throw fault;
    return { ...(await scan({ ...json, translate: false }, signal)), fault };
  }
}

function engineFailure({ data, fault }) {
  const failed = data.filter((proposal) => fault || proposal.failure);
  if (!failed.length) return null;
  const cause = detail(fault?.message ?? failed[0].failure);
  return h("div.problem", { role: "alert" }, h("p", t("names.failed", { count: failed.length })), cause);
}

function rejectedList(names, restore) {
  const item = (name) =>
    h(
      "span.chip",
      h("span", { lang: JAPANESE }, name),
      iconButton("undo", t("names.restore", { name }), () => restore(name)),
    );
  const summary = h("summary", t("names.rejectedList", { count: names.length }));
  return names.length > 0 && h("details", summary, h("div.names-rejected", names.map(item)));
}

/** The rows of a scan's proposals, after those that the user has added. */
class NameList {
  rows = [];
  element = h("div.choices");
  #drafts;

  constructor(proposals, drafts) {
    this.#drafts = drafts;
    const proposed = new Set(proposals.map(({ source }) => source));
    const added = drafts.entries.filter(([source, draft]) => draft.added && !proposed.has(source));
    this.rows = [...added.map(([source]) => ({ source })), ...proposals].map((proposal) => this.#row(proposal));
    fill(
      this.element,
      this.rows.map((row) => row.element),
    );
  }

  adder() {
    const label = t("names.add.source");
    const onkeydown = (event) => event.key === "Enter" && !isComposing(event) && add();
    const name = h("input", { lang: JAPANESE, maxlength: 200, placeholder: label, "aria-label": label, onkeydown });
    const add = () => {
      if (name.value.trim()) this.#add(name.value.trim());
      name.value = "";
    };
    return h("div.actions", name, button(t("names.add"), add, { symbol: "add" }));
  }

  #add(source) {
    let row = this.rows.find(({ proposal }) => proposal.source === source);
    if (!row) {
      row = this.#row({ source });
      this.rows.unshift(row);
      this.element.prepend(row.element);
    }
    row.wanted = true;
    row.focus();
  }

  /** A full name follows the spelling of its parts. */
  #row(proposal) {
    return new NameRow(proposal, this.#drafts, (before, after) => {
      if (!before || !after) return;
      for (const full of this.rows.filter((row) => row.proposal.parts?.includes(proposal.source))) {
        full.target = full.target.replace(before, () => after);
      }
    });
  }
}

/** Resolves with the glossary that took the names, `{}` if none was accepted, or null if the user declined. */
export async function reviewNames(jobs, glossaryId, action = t("names.accept")) {
  const ids = jobs.map((job) => job.id);
  const rejectedPath = `v1/projects/${jobs[0].project}/rejected_names`;
  const drafts = new Drafts(`names.${jobs[0].project}.${ids.length > 1 ? "" : ids[0]}`);
  const closed = new AbortController();
  // Enter in a field would accept the whole list, halfway through reading it.
  const onkeydown = (event) =>
    event.key === "Enter" && event.target.matches("input") && !isComposing(event) && event.preventDefault();
  const body = h("div.stack", { onkeydown });
  let list = null;

  async function restore(name) {
    await api("PATCH", rejectedPath, { json: { remove: [name] } });
    await load();
  }

  function show(found, rejected, translate) {
    const { total, data, dictionary } = found;
    list = new NameList(data, drafts);
    const all = checkbox({
      checked: list.rows.every((row) => row.wanted),
      onchange: () => list.rows.forEach((row) => (row.wanted = all.checked)),
    });
    fill(
      body,
      !dictionary.installed && dictionaryOffer(dictionary, closed.signal, load),
      engineFailure(found),
      h("p", total ? t(translate ? "names.text" : "names.noModel") : t("names.none")),
      total > data.length && h("p.muted", t("names.more", { shown: data.length, total })),
      list.adder(),
      total > 0 && checkField(t("selectAll"), all),
      list.element,
      rejectedList(rejected, restore),
    );
  }

  async function load() {
    const json = { jobs: ids, glossary: glossaryId || null, translate: isReady() };
    list = null;
    fill(body, h("p.working", t("names.scanning")));
    try {
      const [found, rejected] = await Promise.all([scan(json, closed.signal), api("GET", rejectedPath)]);
      show(found, rejected.data, json.translate);
    } catch (error) {
      list = { rows: [] };
      fill(body, problem(error));
    }
  }

  async function submit() {
    if (!list) return undefined;
    const add = list.rows.filter((row) => row.wanted).map((row) => row.term);
    const rejected = list.rows.filter((row) => row.rejected).map((row) => row.proposal.source);
    if (rejected.length) await api("PATCH", rejectedPath, { json: { add: rejected } });
    if (add.length) glossaryId ||= await glossaryFor(jobs);
    const glossary = add.length ? await api("PATCH", `v1/glossaries/${glossaryId}`, { json: { add } }) : {};
    for (const row of list.rows) drafts.set(row.proposal.source, undefined);
    return glossary;
  }

  load();
  const result = await dialog({ title: t("names.title"), body, action, submit, wide: true });
  closed.abort();
  return result;
}
