// One glossary: its terms, the books that use it, and the offer to redo what a change has touched.

import { api, download, poll } from "../shared/api.js";
import { button, checkbox, checkField, encodingSelect, field, menu } from "../shared/controls.js";
import { askForName, confirmDeletion, dialog } from "../shared/dialog.js";
import { h, JAPANESE, redrawn } from "../shared/dom.js";
import { caution, notify, shownIn } from "../shared/notices.js";
import { joined, t } from "../shared/words.js";
import { TermTable } from "./glossaries-terms.js";
import { outdatedCorrections } from "./jobs.js";
import { reviewNames } from "./names.js";

const FORMATS = { xlsx: "Excel (.xlsx)", csv: "CSV", tsv: "TSV", txt: "TXT", json: "JSON" };

export function glossaryEditor(glossary, refreshList, signal) {
  const path = `v1/glossaries/${glossary.id}`;
  const [title, facts, offer, problems] = [h("h2"), h("p.muted"), h("div", { role: "status" }), h("div")];
  const table = new TermTable(glossary, () => sync(), signal);
  const drawOffer = redrawn(offer, ({ segments: count, lines = [] }) => {
    const list = () => dialog({ title: t("redo.corrected"), body: outdatedCorrections(lines), wide: true });
    return [
      count > 0 &&
        h(
          "div.callout",
          h("p", t("redo.text", { count })),
          button(t("redo.start", { count }), redo, { kind: "primary" }),
        ),
      lines.length > 0 &&
        h("div.callout", h("p", t("redo.edited", { count: lines.length })), button(t("unsaved.show"), list)),
    ];
  });
  let counting = new AbortController();

  const countOutdated = shownIn(problems, async () => {
    counting.abort();
    counting = new AbortController();
    drawOffer(await api("GET", `${path}/redo`, { signal: counting.signal }));
  });

  /** Follow the glossary, whoever changes it. The list of glossaries finds out for itself when one is deleted. */
  async function load() {
    const newer = await table
      .sync(signal)
      .catch((error) => (error.code === "not_found" ? glossary : Promise.reject(error)));
    const facets = ({ name, revision, jobs, projects }) => JSON.stringify([name, revision, jobs, projects]);
    if (facets(newer) === facets(glossary)) return;
    show(newer);
    refreshList();
  }

  function show(newer) {
    glossary = newer;
    title.textContent = glossary.name;
    facts.textContent = joined(
      t("count.terms", { count: glossary.size }),
      glossary.projects.length && t("count.projects", { count: glossary.projects.length }),
      (glossary.jobs.length || !glossary.projects.length) && t("count.books", { count: glossary.jobs.length }),
    );
    countOutdated();
  }

  async function redo() {
    const { segments } = await api("POST", `${path}/redo`);
    notify(t("redo.queued", { count: segments }), h("a.button", { href: "#/library" }, t("nav.library")));
    await countOutdated();
  }

  async function importFile() {
    const [file, encoding, overwrite] = [h("input", { type: "file", required: true }), encodingSelect(), checkbox()];
    const form = () => ({ file: file.files[0], encoding: encoding.value, overwrite: overwrite.checked });
    const imported = await dialog({
      title: t("import"),
      body: [
        h("p", t("import.text")),
        field(t("file"), file),
        field(t("encoding"), encoding),
        checkField(t("import.overwrite"), overwrite),
      ],
      action: t("import"),
      submit: () => api("POST", `${path}/import`, { form: form() }),
    });
    if (!imported) return;
    await sync();
    if (imported.warnings.length) caution(t("import.done", imported), imported.warnings);
    else notify(t("import.done", imported));
  }

  async function chooseBooks() {
    const { data: jobs } = await api("GET", "v1/jobs");
    const uses = (job) => job.glossary === glossary.id;
    const boxes = jobs.map((job) => checkbox({ checked: uses(job) }));
    const name = (job) => [
      h("span", { lang: JAPANESE }, job.name),
      job.glossary && !uses(job) && h("small", t("books.other")),
      glossary.projects.includes(job.project) && h("small", t("books.byProject")),
    ];
    await dialog({
      title: t("books.title"),
      body: [
        h("p", jobs.length ? t("books.text") : t("books.none")),
        jobs.map((job, at) => checkField(name(job), boxes[at])),
      ],
      action: t("save"),
      async submit() {
        for (const [at, job] of jobs.entries()) {
          const json = { glossary: boxes[at].checked ? glossary.id : null };
          if (boxes[at].checked !== uses(job)) await api("PATCH", `v1/jobs/${job.id}`, { json });
        }
        return true;
      },
    });
    await sync();
  }

  async function findNames() {
    if (!glossary.jobs.length && !glossary.projects.length) await chooseBooks();
    const uses = (job) => job.glossary === glossary.id || glossary.projects.includes(job.project);
    const jobs = (await api("GET", "v1/jobs")).data.filter(uses);
    const changed = jobs.length > 0 && (await reviewNames(jobs, glossary.id));
    if (changed?.id) await sync();
  }

  function rename() {
    return askForName({
      title: t("rename"),
      action: t("save"),
      value: glossary.name,
      submit: (name) => api("PATCH", path, { json: { name }, query: { brief: true } }).finally(sync),
    });
  }

  async function remove() {
    await confirmDeletion(t("delete.title", glossary), t("glossaries.delete.text"), () => api("DELETE", path));
    await refreshList();
  }

  const exports = () =>
    Object.entries(FORMATS).map(([format, label]) => [label, () => download(`${path}/export`, { format })]);
  const more = menu(t("more"), () => [
    [t("rename"), rename],
    [t("delete"), remove],
  ]);
  const actions = h(
    "div.actions",
    button(t("books.choose"), chooseBooks),
    button(t("names.find"), findNames),
    button(t("import"), importFile, { symbol: "upload" }),
    menu(t("export"), exports, "download"),
  );
  show(glossary);
  const sync = poll(shownIn(problems, load), 2, signal);
  const heading = h("header", h("div", title, facts), more);
  return h(
    "section.card.sheet.glossary",
    heading,
    h("div.toolbar", table.search, actions),
    table.element,
    problems,
    offer,
  );
}
