// Proofread: a job's source and translation side by side, to read and correct.

import { api, poll } from "../shared/api.js";
import { button, emptyState, setOptions } from "../shared/controls.js";
import { fill, h, isComposing, JAPANESE, onTyped } from "../shared/dom.js";
import { shownIn } from "../shared/notices.js";
import { recall, remember } from "../shared/storage.js";
import { t } from "../shared/words.js";
import { downloadMenu, fractionDone, progressText } from "./jobs.js";
import { findAndReplace } from "./proofread-replace.js";
import { Sheet } from "./proofread-sheet.js";

const SHOWS = ["all", "warnings", "untranslated", "pending", "edited"];
const WARNINGS = ["failed", "empty", "loop", "cut", "lines", "code", "length", "kana", "term"];

function filterSelect(onchange) {
  const kinds = WARNINGS.map((kind) => h("option", { value: kind }, t(`warning.${kind}`)));
  return h(
    "select",
    { "aria-label": t("proofread.show"), onchange },
    SHOWS.map((show) => h("option", { value: show }, t(`show.${show}`))),
    h("optgroup", { label: t("show.kinds") }, kinds),
  );
}

/** The tools and lines of one job. Its `show` takes each newer state of that job. */
function workspace(job, jobs, signal) {
  const books = h("select.book", { lang: JAPANESE, "aria-label": t("proofread.book") });
  const titles = jobs.map(({ id, name }) => [id, name]);
  setOptions(books, titles, job.id);
  books.addEventListener("change", () => (location.hash = `#/proofread/${books.value}`));
  const state = h("span");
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
    if (event.key === "Enter" && !isComposing(event) && line.value >= 1) sheet.goTo(Math.floor(line.value) - 1);
  });
  const count = h("span", { role: "status" });
  const unsaved = button("", () => sheet.goTo(sheet.drafts.indexes[0]), { kind: "unsaved", hidden: true });
  const nothing = h("p.muted.centred", { hidden: true }, t("proofread.nothing"));
  const problems = h("div");
  const sheet = new Sheet(job.id, {
    signal,
    onError: (error) => shownIn(problems, () => Promise.reject(error))(),
    onUnfilter() {
      filter.value = "all";
      search.value = "";
    },
    onChange() {
      fill(problems);
      count.textContent = t("count.lines", { count: sheet.total ?? 0 });
      nothing.hidden = sheet.total !== 0;
      unsaved.textContent = t("proofread.unsaved", { count: sheet.drafts.indexes.length });
      unsaved.hidden = !sheet.drafts.indexes.length;
    },
  });

  function applyFilter() {
    const chosen = filter.value === "all" ? {} : { [SHOWS.includes(filter.value) ? "show" : "warning"]: filter.value };
    sheet.setFilter(search.value ? { ...chosen, search: search.value } : chosen);
  }

  async function replace() {
    await sheet.saveAll();
    await findAndReplace(job.id, search.value);
    sheet.refresh(true);
  }

  function show(newer) {
    sheet.refresh(JSON.stringify(newer) !== JSON.stringify(job));
    job = newer;
    state.className = `chip ${job.state}`;
    state.textContent = t(`job.${job.state}`);
    figures.textContent = job.state === "done" ? "" : progressText(job);
    progress.value = fractionDone(job);
    progress.classList.toggle("complete", job.state === "done");
  }

  onTyped(search, applyFilter);
  applyFilter();
  const downloads = downloadMenu(
    () => job,
    () => sheet.saveAll(),
  );
  const element = [
    h("div.toolbar.book-bar", books, state, figures, h("span.spacer"), downloads),
    problems,
    h(
      "section.card.sheet",
      h("div.toolbar", filter, search, line, button(t("replace.title"), replace)),
      progress,
      nothing,
      sheet.element,
      h("footer", count, unsaved, h("span.spacer"), h("span.keys", t("proofread.keys"))),
    ),
  ];
  return { element, show };
}

export function proofreadView({ id, signal }) {
  const problems = h("div");
  const content = h("div.filling");
  let open = null;

  function showNothing(title, text) {
    if (content.querySelector(".empty")) return;
    const toLibrary = h("a.button.primary", { href: "#/library" }, t("proofread.toLibrary"));
    fill(content, h("section.card", emptyState("proofread", title, text, toLibrary)));
  }

  async function load() {
    // Counting every job's lines is too much work for each second.
    if (open) return open.show(await api("GET", `v1/jobs/${id}`, { signal }));
    const { data: jobs } = await api("GET", "v1/jobs", { signal });
    const named = (wanted) => jobs.find((job) => job.id === wanted);
    const job = id ? named(id) : (named(recall("book")) ?? jobs[0]);
    if (!job && id) return showNothing(t("proofread.gone"), t("proofread.gone.text"));
    if (!job) return showNothing(t("proofread.empty"), t("proofread.empty.text"));
    id = job.id;
    remember("book", id);
    history.replaceState(null, "", `#/proofread/${id}`);
    open = workspace(job, jobs, signal);
    fill(content, open.element);
    open.show(job);
  }

  poll(shownIn(problems, load), 1, signal);
  return h("div.page.full", h("h1.unseen", t("nav.proofread")), problems, content);
}
