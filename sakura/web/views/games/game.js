// What a project has if it is a game: its patch, its font, and the Japanese that is kept.

import { api, download } from "../../shared/api.js";
import { button, checkbox, checkField } from "../../shared/controls.js";
import { dialog } from "../../shared/dialog.js";
import { fill, h } from "../../shared/dom.js";
import { notify, problem, reported } from "../../shared/notices.js";
import { joined, t } from "../../shared/words.js";
import { addGame } from "./upload.js";
import { isReadyToDownload } from "../jobs.js";
import { omissionGroups } from "../library/report.js";
import { mirrorOfferAfter } from "../model/mirrors.js";

/** No rule can have these translated: they are not text of the game, or are translated already. */
const NOT_OFFERED = ["comment", "ruby", "chinese", "translated", "rule"];

/** The report cuts a long text short, so then the rule names its beginning. */
function ruleFor(text) {
  if (!text.endsWith("…") && !text.startsWith("/")) return `translate ${text}`;
  const literal = text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return `translate /${literal.replace(/ ?…$/, ".*")}/`;
}

async function addRule(id, rule) {
  const path = `v1/projects/${id}`;
  const { rules, revision } = await api("GET", path);
  await api("PATCH", path, { json: { rules: `${rules}\n${rule}`.trimStart(), revision } });
}

async function showKept(id) {
  const groups = h("div.stack");
  const load = async () => fill(groups, omissionGroups((await api("GET", `v1/games/${id}/report`)).omissions, offer));
  async function translate(text) {
    await addRule(id, ruleFor(text));
    await api("POST", `v1/projects/${id}/resume`);
    await load();
    notify(t("game.kept.added"));
  }
  const offer = (reason, text) =>
    !NOT_OFFERED.includes(reason) && button(t("game.kept.translate"), () => translate(text), { kind: "quiet" });
  await load();
  await dialog({ title: t("report.title"), body: [h("p.muted", t("game.kept.text")), groups], wide: true });
}

async function offerPatch(project) {
  const { data: jobs } = await api("GET", "v1/jobs", { query: { project: project.id } });
  if (!(await isReadyToDownload(jobs.map((job) => job.id)))) return;
  const path = `v1/games/${project.id}`;
  const state = h("div.stack", { "aria-live": "polite" });
  const traditional = checkbox({ onchange: reported(load) });
  const query = () => ({ traditional: traditional.checked });
  let checking = new AbortController();

  /** The server builds the whole patch to check it, which takes a while for a large game. */
  async function load() {
    checking.abort();
    checking = new AbortController();
    fill(state, h("p.working", t("task.patch")));
    const { font, notices } = await api("GET", `${path}/report`, { query: query(), signal: checking.signal });
    const callout = (notice) => h("p.callout", notice.message);
    fill(state, font && h("p", t("game.font", { font })), notices.map(callout));
  }

  async function setFont() {
    const [file] = picker.files;
    picker.value = "";
    await api("PUT", `${path}/font`, { form: { file } });
    await load();
  }

  async function fetchFont() {
    checking.abort();
    fill(state, h("p.working", t("task.font")));
    try {
      await api("POST", `${path}/font/download`);
      await load();
    } catch (error) {
      fill(state, problem(error), mirrorOfferAfter(error.details?.reason, fetchFont));
    }
  }

  const picker = h("input", { type: "file", accept: ".ttf,.otf,.ttc", hidden: true, onchange: reported(setFont) });
  const choose = button(t("game.font.choose"), () => picker.click());
  const unfinished = project.pending + project.untranslated;
  load().catch((error) => error.name === "AbortError" || fill(state, problem(error)));
  const body = [
    h("p", t("game.patch.text")),
    unfinished > 0 && h("p.callout", t("game.patch.unfinished", { count: unfinished })),
    state,
    h("div.actions", choose, button(t("game.font.fetch"), fetchFont), picker),
    checkField(t("game.traditional"), traditional),
  ];
  const submit = () => download(`${path}/patch`, query()).then(() => true);
  await dialog({ title: t("game.patch"), body, action: t("game.patch"), submit });
}

/** Its `show` takes each newer state of the project. It stays hidden unless that is a game. */
export function gamePanel() {
  const facts = h("span.muted");
  let project = null;
  const element = h(
    "div.toolbar",
    { hidden: true },
    facts,
    h("span.spacer"),
    h(
      "div.actions",
      button(t("report.title"), () => showKept(project.id)),
      button(t("game.version"), () => addGame(project.id)),
      button(t("game.patch"), () => offerPatch(project), { kind: "primary", symbol: "download" }),
    ),
  );

  async function show(newer) {
    const unchanged = project?.jobs === newer.jobs && !(element.hidden && newer.active);
    project = newer;
    if (unchanged) return;
    const game = (await api("GET", "v1/games")).data.find((one) => one.project === project.id);
    element.hidden = !game;
    facts.textContent = joined(game?.engine_name, game?.title);
  }

  return { element, show };
}
