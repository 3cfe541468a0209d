// What the views that show a job or a project have in common.

import { api, ApiError, download } from "../shared/api.js";
import { button, glossaryOptions, menu } from "../shared/controls.js";
import { dialog } from "../shared/dialog.js";
import { CHINESE, h, JAPANESE } from "../shared/dom.js";
import { notify } from "../shared/notices.js";
import { joined, t, timeLeft } from "../shared/words.js";
import { showUnsaved } from "./proofread/unsaved.js";
import { saveCorrections } from "./proofread/corrections.js";

export const DEFAULT_PROJECT = "default";

export const projectName = ({ id, name }) => (id === DEFAULT_PROJECT ? t("project.default") : name);

/** Volume 2 before volume 10. */
export const inReadingOrder = (a, b) => a.name.localeCompare(b.name, "ja", { numeric: true });

export const isActive = (job) => ["queued", "running", "waiting"].includes(job.state);

export const fractionDone = (job) => (job.characters ? job.characters_done / job.characters : 1);

export const percentDone = (job) => `${Math.floor(100 * fractionDone(job))}%`;

export function progressText(job) {
  if (job.state === "done") return t("count.lines", { count: job.segments });
  return joined(
    percentDone(job),
    t("job.lines", { done: job.segments - job.pending, count: job.segments }),
    job.characters_per_second != null && t("job.speed", { speed: Math.round(job.characters_per_second) }),
    job.seconds_left != null && timeLeft(job.seconds_left),
  );
}

/** Of a job whose work is over, "done" is said only if every line was translated. */
export function outcome({ state, segments, untranslated }) {
  if (state !== "done" || !untranslated) return state;
  return untranslated === segments ? "failed" : "incomplete";
}

export const stateChip = (state) => h(`span.chip.${state}`, t(`job.${state}`));

/** What `countChips` draws, of a job or a project. `link` opens that in Proofread. */
export function counts({ untranslated, doubtful, to_review, edited, reviewed }, link) {
  return { link, untranslated, doubtful, to_review, edited, reviewed };
}

export function countChips({ link, ...found }) {
  const chip = (name, kind, show = name) => {
    const href = `${link}${link.includes("?") ? "&" : "?"}show=${show}`;
    return found[name] > 0 && h(`a.chip.${kind}`, { href }, t(`count.${name}`, { count: found[name] }));
  };
  return [
    chip("untranslated", "failed"),
    chip("doubtful", "warn", "warnings"),
    chip("to_review", "warn"),
    chip("edited", ""),
    chip("reviewed", "done"),
  ];
}

/** A job with no glossary of its own has its project's. */
export function ownGlossaryOptions(project, glossaries) {
  const [none, ...named] = glossaryOptions(glossaries);
  return [project.glossary ? ["", t("glossary.ofProject")] : none, ...named];
}

/** A folder can be dropped like a file, and sending it would look like a lost connection. So would too large a file. */
export async function checkUpload(file, maxBytes = Infinity) {
  if (file.size > maxBytes) throw new ApiError("request_entity_too_large");
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => Promise.reject(new ApiError("unreadable")));
}

/** Save the corrections of these jobs before they are downloaded. Resolves with whether to go on. */
export async function isReadyToDownload(jobIds) {
  const count = await saveCorrections((segment) => jobIds.includes(segment.job));
  if (!count) return true;
  return dialog({
    title: t("unsaved.title"),
    body: h("p", t("download.unsaved", { count })),
    action: t("download.anyway"),
    aside: () => button(t("unsaved.show"), showUnsaved),
  });
}

/** `currentJob` is asked at the moment of the download. */
export function downloadMenu(currentJob) {
  const form = (query) => async () => {
    if (!(await isReadyToDownload([currentJob().id]))) return;
    const job = await api("GET", `v1/jobs/${currentJob().id}`);
    await download(`v1/jobs/${job.id}/download`, query);
    if (job.pending) notify(t("download.unfinished", { count: job.pending }));
    if (job.untranslated) notify(t("download.untranslated", { count: job.untranslated }));
  };
  const items = () => [
    [t("download.plain"), form({})],
    [t("download.bilingual"), form({ bilingual: true })],
    [t("download.traditional"), form({ traditional: true })],
    [t("download.both"), form({ bilingual: true, traditional: true })],
  ];
  return menu(t("download"), items, "download");
}

/** The corrected lines that a reply of a `redo` route lists. Only a person can bring those up to date. */
export function outdatedCorrections(lines) {
  const row = ({ job, file, index, source, text }) =>
    h(
      "div",
      h(
        "a.link.small",
        { href: `#/proofread/${job}?line=${index + 1}` },
        joined(file, t("place.line", { at: String(index + 1) })),
      ),
      h("p.sample", { lang: JAPANESE }, source),
      h("p", { lang: CHINESE }, text),
    );
  return lines.length > 0 && [h("p", t("redo.edited", { count: lines.length })), h("div.choices", lines.map(row))];
}

/** Offer to redo the outdated lines under `path`: a job's, a project's or a glossary's. Gives whether there were any. */
export async function offerRedo(path, otherModels = false) {
  const query = otherModels ? { other_models: true } : null;
  const { segments: count, lines = [] } = await api("GET", `${path}/redo`, { query });
  if (!count && !lines.length) return false;
  await dialog({
    title: t(count ? "redo.title" : "redo.corrected"),
    body: [count > 0 && h("p", t(otherModels ? "redo.models" : "redo.text", { count })), outdatedCorrections(lines)],
    action: count > 0 && t("redo.start", { count }),
    decline: count ? t("redo.later") : null,
    submit: () => api("POST", `${path}/redo`, { query }),
    wide: lines.length > 0,
  });
  return true;
}
