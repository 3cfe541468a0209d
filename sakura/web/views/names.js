// Review the names that the scan proposes for a glossary.

import { api } from "../shared/api.js";
import { checkbox, checkField } from "../shared/controls.js";
import { dialog } from "../shared/dialog.js";
import { CHINESE, fill, h, JAPANESE, marked } from "../shared/dom.js";
import { problem } from "../shared/notices.js";
import { isReady } from "../shared/status.js";
import { isWorded, joined, t } from "../shared/words.js";

function proposalRow({ source, target, count, evidence, sample }) {
  const wanted = checkbox({ checked: Boolean(target) });
  const label = t("names.target", { name: source });
  const oninput = () => (wanted.checked = Boolean(rendering.value.trim()));
  // Enter here would accept the whole list, halfway through reading it.
  const onkeydown = (event) => event.key === "Enter" && !event.isComposing && event.preventDefault();
  const rendering = h("input", { lang: CHINESE, value: target, "aria-label": label, oninput, onkeydown });
  const why = joined(t("names.count", { count }), isWorded(`evidence.${evidence}`) && t(`evidence.${evidence}`));
  const example = h("p.sample", { lang: JAPANESE }, marked(sample, [{ text: source, kind: "term" }]));
  const name = checkField(h("span", { lang: JAPANESE }, source), wanted);
  const element = h("div.proposal", name, rendering, h("div", h("p.muted", why), example));
  return { element, wanted, term: () => ({ source, target: rendering.value }) };
}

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

/** Resolves with the glossary that took the names, `{}` if none was accepted, or null if the user declined. */
export async function reviewNames(jobs, glossaryId, action = t("names.accept")) {
  const scanning = new AbortController();
  const body = h("div.stack", h("p.working", t("names.scanning")));
  const translate = isReady();
  let rows = null;

  function show({ total, data }) {
    rows = data.map(proposalRow);
    if (!total) return fill(body, h("p", t("names.none")));
    const all = checkbox({
      checked: translate,
      onchange: () => rows.forEach((row) => (row.wanted.checked = all.checked)),
    });
    fill(
      body,
      h("p", translate ? t("names.text") : t("names.noModel")),
      total > data.length && h("p.muted", t("names.more", { shown: data.length, total })),
      checkField(t("selectAll"), all),
      h(
        "div.choices",
        rows.map((row) => row.element),
      ),
    );
  }

  async function submit() {
    if (!rows) return undefined;
    const add = rows.filter((row) => row.wanted.checked).map((row) => row.term());
    if (!add.length) return {};
    glossaryId ||= await glossaryFor(jobs);
    return api("PATCH", `v1/glossaries/${glossaryId}`, { json: { add } });
  }

  const json = { jobs: jobs.map((job) => job.id), glossary: glossaryId || null, translate };
  api("POST", "v1/names", { json, signal: scanning.signal }).then(show, (error) => {
    rows = [];
    fill(body, problem(error));
  });
  const result = await dialog({ title: t("names.title"), body, action, submit, wide: true });
  scanning.abort();
  return result;
}
