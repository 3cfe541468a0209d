// Library: the list of projects, beside the one that is open.

import { api, poll } from "../shared/api.js";
import { button } from "../shared/controls.js";
import { askForName } from "../shared/dialog.js";
import { fill, h, redrawn } from "../shared/dom.js";
import { shownIn } from "../shared/notices.js";
import { recall, remember } from "../shared/storage.js";
import { joined, t } from "../shared/words.js";
import { importProjectButton } from "./exchange/exchange.js";
import { addGameButton } from "./games/upload.js";
import { DEFAULT_PROJECT, percentDone, projectName } from "./jobs.js";
import { projectPanel } from "./library/project.js";

async function create() {
  const submit = (name) => api("POST", "v1/projects", { json: { name } });
  const created = await askForName({ title: t("project.new"), text: t("project.text"), action: t("create"), submit });
  if (created) location.hash = `#/library/${created.id}`;
}

function link({ id, name, facts, open }) {
  return h("a", { href: `#/library/${id}`, "aria-current": open && "true" }, h("span", name), h("small", facts));
}

export function libraryView({ id, signal }) {
  const problems = h("div");
  const links = h("div.links");
  const drawLinks = redrawn(links, (entries) => entries.map(link));
  const content = h("div.stack.project");
  let open = null;
  signal.addEventListener("abort", () => open?.leave.abort());

  async function load() {
    const [{ data: projects }, { data: glossaries }] = await Promise.all(
      ["v1/projects", "v1/glossaries"].map((path) => api("GET", path, { signal })),
    );
    const named = (wanted) => projects.find((project) => project.id === wanted);
    const project = named(open?.id ?? id ?? recall("project")) ?? named(DEFAULT_PROJECT);
    const entry = (one) => ({
      id: one.id,
      name: projectName(one),
      facts: joined(t("count.files", { count: one.jobs }), one.jobs && percentDone(one)),
      open: one === project,
    });
    drawLinks(projects.map(entry));
    if (project.id !== open?.id) {
      open?.leave.abort();
      const leave = new AbortController();
      open = { id: project.id, leave, ...projectPanel(project, refresh, leave.signal) };
      remember("project", project.id);
      fill(content, open.element);
      links.querySelector("[aria-current]").scrollIntoView({ block: "nearest", inline: "nearest" });
    }
    await open.show(project, projects, glossaries);
  }

  const refresh = poll(shownIn(problems, load), 1, signal);
  const list = h(
    "nav.side-list",
    { "aria-label": t("projects") },
    links,
    button(t("project.new"), create, { kind: "quiet", symbol: "add" }),
    importProjectButton(refresh),
    addGameButton(),
  );
  return h("div.page.broad", h("h1.unseen", t("nav.library")), problems, h("div.beside", list, content));
}
