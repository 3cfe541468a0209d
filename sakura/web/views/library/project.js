// One project in the Library: its progress, what can be done to all of it, and its files.

import { api } from "../../shared/api.js";
import { button, field, glossaryOptions, menu, setOptions } from "../../shared/controls.js";
import { askForName, confirmDeletion } from "../../shared/dialog.js";
import { h, redrawn } from "../../shared/dom.js";
import { notify, reported } from "../../shared/notices.js";
import { isReady } from "../../shared/status.js";
import { joined, sentences, t } from "../../shared/words.js";
import { showChanges } from "../proofread/changes.js";
import { unsavedButton } from "../proofread/unsaved.js";
import { discardCorrections } from "../proofread/corrections.js";
import { projectItems } from "../exchange/exchange.js";
import { gamePanel } from "../games/game.js";
import { countChips, counts, DEFAULT_PROJECT, fractionDone, offerRedo, percentDone, projectName } from "../jobs.js";
import { fileList } from "./files.js";
import { editRules } from "./rules.js";
import { editSpeakers } from "./speakers.js";
import { uploader } from "./upload.js";
import { reviewNames } from "../names.js";

/** Its `show` takes each newer state of the project, with all the projects and glossaries. */
export function projectPanel(project, refresh, signal) {
  const path = `v1/projects/${project.id}`;
  const isDefault = project.id === DEFAULT_PROJECT;
  const [title, facts, chips] = [h("h2"), h("span.muted"), h("span.chips")];
  const drawChips = redrawn(chips, countChips);
  const progress = h("progress", { max: 1, "aria-label": t("proofread.progress") });
  const glossary = h("select", { onchange: reported(chooseGlossary) });
  const glossaryField = field(t("project.glossary"), glossary);
  const terms = h("a.button", t("terms"));
  const proofread = h("a.button", { href: `#/proofread?project=${project.id}` }, t("project.proofread"));
  const resume = button(t("project.resume"), () => control("resume"), { kind: "primary" });
  const game = gamePanel();
  const upload = uploader(project.id, refresh, signal);
  const files = fileList(project.id, refresh, signal);
  const allJobs = async () => (await api("GET", "v1/jobs", { query: { project: project.id } })).data;

  async function chooseGlossary() {
    await api("PATCH", path, { json: { glossary: glossary.value || null } });
    refresh();
    await offerRedo(path);
  }

  async function control(action) {
    await api("POST", `${path}/${action}`);
    await refresh();
  }

  async function findNames() {
    if ((await reviewNames(await allJobs(), project.glossary))?.id) await offerRedo(path);
  }

  async function redo() {
    if (!(await offerRedo(path, isReady()))) notify(t("redo.nothing"));
  }

  async function rename() {
    const submit = (name) => api("PATCH", path, { json: { name } });
    await askForName({ title: t("rename"), action: t("save"), value: project.name, submit });
    await refresh();
  }

  async function remove() {
    const ids = (await allJobs()).map((job) => job.id);
    const question = t(isDefault ? "project.empty.title" : "delete.title", project);
    const text = sentences(t("project.delete.text", { count: ids.length }), t("delete.backups"));
    if (await confirmDeletion(question, text, () => api("DELETE", path))) discardCorrections(ids);
    await refresh();
  }

  function items() {
    const filled = project.jobs > 0;
    return [
      project.active > 0 && [t("project.pause"), () => control("pause")],
      project.pending + project.untranslated > 0 && [t("project.resume"), () => control("resume")],
      filled && [t("names.find"), findNames],
      filled && [t("speakers.title"), () => editSpeakers(path)],
      filled && [t("job.redo"), redo],
      ...projectItems(project, refresh),
      [t("changes.title"), () => showChanges(path)],
      !isDefault && [t("rename"), rename],
      (filled || !isDefault) && [t(isDefault ? "project.empty" : "project.delete"), remove],
    ];
  }

  async function show(newer, projects, glossaries) {
    project = newer;
    const { jobs, segments, pending } = project;
    title.textContent = projectName(project);
    facts.textContent = jobs
      ? joined(
          t("count.files", { count: jobs }),
          t("count.lines", { count: segments }),
          pending && percentDone(project),
        )
      : t(isDefault ? "project.default.text" : "project.text");
    drawChips(counts(project, proofread.hash));
    progress.value = fractionDone(project);
    progress.hidden = !pending;
    proofread.hidden = !jobs;
    resume.hidden = jobs < 2 || !pending || project.active > 0;
    glossaryField.hidden = isDefault && !project.glossary;
    terms.hidden = !project.glossary;
    terms.href = `#/glossaries/${project.glossary}`;
    setOptions(glossary, glossaryOptions(glossaries), project.glossary ?? "");
    await game.show(project);
    upload.show(project, glossaries, await files.load({ project, projects, glossaries }));
    // A game's files all come from its folder.
    upload.card.hidden = !game.element.hidden;
  }

  const actions = h(
    "div.actions",
    terms,
    button(t("rules.title"), () => editRules(path)),
    proofread,
    resume,
  );
  const summary = h(
    "section.card.padded.summary",
    h("header", title, menu(t("project.more"), items)),
    progress,
    h("div.figures", facts, chips, unsavedButton(signal)),
    h("div.toolbar", glossaryField, h("span.spacer"), actions),
    game.element,
  );
  return { element: [summary, upload.card, upload.outcomes, files.element], show };
}
