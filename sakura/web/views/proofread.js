// Proofread: source and translation side by side, of one job or of a whole project, to read and correct.

import { api, poll } from "../shared/api.js";
import { authorQuestion } from "../shared/author.js";
import { button, emptyState, iconButton, setOptions } from "../shared/controls.js";
import { fill, h, isComposing, JAPANESE, onTyped, redrawn } from "../shared/dom.js";
import { shownIn } from "../shared/notices.js";
import { recall, remember } from "../shared/storage.js";
import { t, wordedUnder } from "../shared/words.js";
import { showChanges } from "./proofread/changes.js";
import { unsavedButton } from "./proofread/unsaved.js";
import { convertOldDrafts, saveCorrections } from "./proofread/corrections.js";
import { downloadMenu, fractionDone, inReadingOrder, outcome, progressText, projectName, stateChip } from "./jobs.js";
import { findAndReplace } from "./proofread-replace.js";
import { Sheet } from "./proofread-sheet.js";

const SHOWS = ["all", "warnings", "to_review", "untranslated", "pending", "edited", "unreviewed", "reviewed"];

function filterSelect(onchange) {
  const kinds = wordedUnder("warning").map((kind) => h("option", { value: kind }, t(`warning.${kind}`)));
  return h(
    "select",
    { "aria-label": t("proofread.show"), onchange },
    SHOWS.map((show) => h("option", { value: show }, t(`show.${show}`))),
    h("optgroup", { label: t("show.kinds") }, kinds),
  );
}

/** Fields to choose another project, or another of this one's files. */
function scopeSelects({ job, project, projects, jobs }) {
  const select = (selector, label, options, value, link) => {
    const onchange = ({ target }) => (location.hash = link(target.value));
    return setOptions(h(selector, { "aria-label": label, onchange }), options, value);
  };
  const wholeProject = (id) => `#/proofread?project=${id}`;
  const others = projects.filter((other) => other.jobs).map((other) => [other.id, projectName(other)]);
  const files = [...jobs].sort(inReadingOrder).map(({ id, name }) => [id, name]);
  const books = select(
    "select.book",
    t("proofread.book"),
    [["", t("proofread.allFiles")], ...files],
    job?.id ?? "",
    (id) => (id ? `#/proofread/${id}` : wholeProject(project.id)),
  );
  if (job) books.lang = JAPANESE;
  return [
    others.length > 1 && select("select.book.other-projects", t("project"), others, project.id, wholeProject),
    books,
  ];
}

/** The tools and lines of a job, or with no job of a project. Its `show` takes each newer state of that. */
function workspace(found, query, signal) {
  const { job, project, jobs } = found;
  const projectPath = `v1/projects/${project.id}`;
  const fileNames = new Map(jobs.map(({ id, name }) => [id, name]));
  const scope = job ? { id: job.id, path: `v1/jobs/${job.id}` } : { id: project.id, path: projectPath };
  const state = h("span");
  const drawState = redrawn(state, stateChip);
  const figures = h("span.muted.book-figures");
  const progress = h("progress", { max: 1, "aria-label": t("proofread.progress") });
  const filter = filterSelect(applyFilter);
  const search = h("input.grow", { type: "search", placeholder: t("search"), "aria-label": t("search") });
  const line = h("input.line-input", {
    type: "number",
    min: 1,
    placeholder: t("proofread.goTo"),
    "aria-label": t("proofread.goTo"),
  });
  line.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || isComposing(event) || !(line.value >= 1)) return;
    event.preventDefault();
    sheet.goTo({ index: Math.floor(line.value) - 1 });
  });
  const count = h("span", { role: "status" });
  const reviewed = h("span");
  const again = button(t("proofread.refilter"), applyFilter, { kind: "quiet", hidden: true });
  const nothing = h("p.muted.centred", { hidden: true }, t("proofread.nothing"));
  const problems = h("div");
  const sheet = new Sheet(scope, {
    signal,
    onError: (error) => error.code === "not_found" || shownIn(problems, () => Promise.reject(error))(),
    onUnfilter() {
      filter.value = "all";
      search.value = "";
    },
    onChange() {
      fill(problems);
      count.textContent = t("count.lines", { count: sheet.total ?? 0 });
      nothing.hidden = sheet.total !== 0;
      again.hidden = !sheet.outdated;
    },
  });
  let latest;

  function applyFilter() {
    const chosen = filter.value === "all" ? {} : { [SHOWS.includes(filter.value) ? "show" : "warning"]: filter.value };
    sheet.setFilter(search.value ? { ...chosen, search: search.value } : chosen);
  }

  async function replace() {
    await saveCorrections((segment) => fileNames.has(segment.job));
    const wider = job && jobs.length > 1 && projectPath;
    await findAndReplace({ path: scope.path, wider, fileNames }, search.value, () => sheet.refresh());
  }

  function show(newer) {
    latest = newer;
    sheet.refresh();
    if (job) drawState(outcome(newer));
    figures.textContent = newer.pending ? progressText(newer) : "";
    reviewed.textContent = t("proofread.reviewed", { done: newer.reviewed, count: newer.segments });
    progress.value = fractionDone(newer);
    progress.classList.toggle("complete", !newer.pending);
  }

  onTyped(search, applyFilter);
  if (SHOWS.includes(query.get("show"))) filter.value = query.get("show");
  applyFilter();
  if (job && query.get("line") >= 1) sheet.goTo({ index: Math.floor(query.get("line")) - 1 });
  const changes = iconButton("history", t("changes.title"), () => showChanges(scope.path));
  const element = [
    h(
      "div.toolbar.book-bar",
      scopeSelects(found),
      state,
      figures,
      h("span.spacer"),
      changes,
      job && downloadMenu(() => latest),
    ),
    authorQuestion(),
    problems,
    h(
      "section.card.sheet",
      h("div.toolbar", filter, search, job && line, button(t("replace.title"), replace)),
      progress,
      nothing,
      sheet.element,
      h("footer", count, again, reviewed, unsavedButton(signal), h("span.spacer"), h("span.keys", t("proofread.keys"))),
    ),
  ];
  return { element, show, path: scope.path };
}

/** What the address names, or else what was last open, or else the newest job. Null if there is no job at all. */
async function find(jobId, projectId, signal) {
  const get = (path, query) => api("GET", `v1/${path}`, { query, signal });
  let job = jobId && (await get(`jobs/${jobId}`));
  if (!job && !projectId) {
    job = recall("book") && (await get(`jobs/${recall("book")}`).catch(() => null));
    job ||= (await get("jobs", { limit: 1 })).data[0];
    if (!job) return null;
  }
  const id = job ? job.project : projectId;
  const [project, projects, jobs] = await Promise.all([
    get(`projects/${encodeURIComponent(id)}`),
    get("projects"),
    get("jobs", { project: id }),
  ]);
  return { job, project, projects: projects.data, jobs: jobs.data };
}

export function proofreadView({ id, query, signal }) {
  const problems = h("div");
  const content = h("div.filling");
  const gone = new AbortController();
  signal.addEventListener("abort", () => gone.abort());
  let open = null;

  function showNothing(title, text) {
    if (content.querySelector(".empty")) return;
    const toLibrary = h("a.button.primary", { href: "#/library" }, t("proofread.toLibrary"));
    fill(content, h("section.card", emptyState("proofread", title, text, [toLibrary, unsavedButton(signal)])));
  }

  async function load() {
    if (open) return open.show(await api("GET", open.path, { signal }));
    const found = await find(id, query.get("project"), signal);
    if (!found) return showNothing(t("proofread.empty"), t("proofread.empty.text"));
    if (found.job) {
      await convertOldDrafts(found.job.id);
      if (signal.aborted) return;
      remember("book", found.job.id);
      history.replaceState(null, "", `#/proofread/${found.job.id}`);
    }
    open = workspace(found, query, gone.signal);
    fill(content, open.element);
    open.show(found.job ?? found.project);
  }

  function showGone(error) {
    if (error.code !== "not_found") throw error;
    gone.abort();
    showNothing(t("proofread.gone"), t("proofread.gone.text"));
  }

  poll(
    shownIn(problems, () => load().catch(showGone)),
    1,
    gone.signal,
  );
  return h("div.page.full", h("h1.unseen", t("nav.proofread")), problems, content);
}
