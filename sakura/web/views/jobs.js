// What the views that show a job have in common.

import { api, download } from "../shared/api.js";
import { menu } from "../shared/controls.js";
import { dialog } from "../shared/dialog.js";
import { h } from "../shared/dom.js";
import { notify } from "../shared/notices.js";
import { joined, t, timeLeft } from "../shared/words.js";

export const isActive = (job) => ["queued", "running", "waiting"].includes(job.state);

export const fractionDone = (job) => (job.characters ? job.characters_done / job.characters : 1);

export function progressText(job) {
  if (job.state === "done") return t("count.lines", { count: job.segments });
  return joined(
    `${Math.floor(100 * fractionDone(job))}%`,
    t("job.lines", { done: job.segments - job.pending, count: job.segments }),
    job.characters_per_second !== null && t("job.speed", { speed: Math.round(job.characters_per_second) }),
    job.seconds_left !== null && timeLeft(job.seconds_left),
  );
}

/** `currentJob` is asked at the moment of the download, and `prepare` is awaited before it. */
export function downloadMenu(currentJob, prepare) {
  const form = (query) => async () => {
    await prepare?.();
    const job = currentJob();
    await download(`v1/jobs/${job.id}/download`, query);
    if (job.pending) notify(t("download.unfinished", { count: job.pending }));
  };
  const items = () => [
    [t("download.plain"), form({})],
    [t("download.bilingual"), form({ bilingual: true })],
    [t("download.traditional"), form({ traditional: true })],
    [t("download.both"), form({ bilingual: true, traditional: true })],
  ];
  return menu(t("download"), items, "download");
}

/** What a reply of a `redo` route means. */
export function outdatedText({ segments, edited }, key = "redo.text") {
  return [t(key, { count: segments }), edited && t("redo.edited", { count: edited })].filter(Boolean).join(" ");
}

/** Offer to redo the outdated lines under `path`, a job's or a glossary's. Resolves with whether there were any. */
export async function offerRedo(path, otherModels = false) {
  const query = otherModels ? { other_models: true } : null;
  const outdated = await api("GET", `${path}/redo`, { query });
  if (!outdated.segments) return false;
  await dialog({
    title: t("redo.title"),
    body: h("p", outdatedText(outdated, otherModels ? "redo.models" : "redo.text")),
    action: t("redo.start", { count: outdated.segments }),
    decline: t("redo.later"),
    submit: () => api("POST", `${path}/redo`, { query }),
  });
  return true;
}
