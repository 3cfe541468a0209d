// Corrections to lines, from the first key press until the server has them.
//
// A draft is `{text, seen, due, present}`. `seen` is the segment that it was typed over. `present` is set once the
// server has refused it: to the segment as it is now, or to null if that line is gone.

import { api, ApiError } from "../../shared/api.js";
import { button } from "../../shared/controls.js";
import { adoptDrafts } from "../../shared/drafts.js";
import { notify } from "../../shared/notices.js";
import { Outbox } from "../../shared/outbox.js";
import { recall, remember } from "../../shared/storage.js";
import { t } from "../../shared/words.js";
import { showUnsaved } from "./unsaved.js";

/** Also announces "segment", with each one that the server sends back. */
export const corrections = new Outbox("lines", send);

export const keyOf = (segment) => String(segment.id);

export const pathOf = (segment) => `v1/segments/${segment.id}`;

/** Whether saving a draft would overwrite what its writer has not seen. A newer reply from the model is no clash. */
export function clashes({ text, seen }, present) {
  return present.source !== seen.source || (present.edit !== seen.edit && present.edit !== text);
}

function announce(segment) {
  corrections.dispatchEvent(new CustomEvent("segment", { detail: segment }));
  return segment;
}

/** Make a request that changes a line and answers with it. If it is refused, the line is shown as it is now. */
export async function changeLine(segment, method, action, options) {
  try {
    return announce(await api(method, `${pathOf(segment)}/${action}`, options));
  } catch (error) {
    if (!error.details?.segment) throw error;
    throw new ApiError("line_changed", "", { segment: announce(error.details.segment) });
  }
}

export function type(segment, text) {
  const key = keyOf(segment);
  const draft = corrections.drafts.get(key);
  const unchanged = text === (segment.text ?? "") && !corrections.isSending(key);
  const seen = draft && clashes(draft, segment) ? draft.seen : segment;
  corrections.set(key, unchanged ? undefined : { seen, text });
}

/** Save a draft over a text that its writer has now seen. */
export function overrule(present) {
  corrections.amend(keyOf(present), { seen: present, present: undefined });
  return corrections.save(keyOf(present));
}

async function send(key, draft) {
  const { text, seen } = draft;
  try {
    const saved = await changeLine(seen, "PUT", "edit", { json: { text, revision: seen.revision } });
    if (corrections.drafts.get(key)?.text === text) corrections.set(key, undefined);
    else corrections.amend(key, { seen: saved, present: undefined });
  } catch (error) {
    if (error.code !== "line_changed" && error.code !== "not_found") throw error;
    const present = error.details.segment ?? null;
    if (present && !clashes(draft, present)) return corrections.amend(key, { seen: present, present: undefined });
    corrections.amend(key, { present, due: false });
    notify(t("clash.notice", { line: String(seen.index + 1) }), button(t("unsaved.show"), showUnsaved));
  }
}

/** Save the drafts of the lines that `isWanted` picks. Gives how many are still unsaved, in any tab. */
export async function saveCorrections(isWanted) {
  await adoptDrafts();
  const wanted = corrections.drafts.entries.filter(([, draft]) => isWanted(draft.seen) && draft.present === undefined);
  await Promise.all(wanted.map(([key]) => corrections.save(key)));
  return corrections.drafts.inAllTabs.filter((draft) => isWanted(draft.seen)).length;
}

export function discardCorrections(jobIds) {
  for (const [key, { seen }] of corrections.drafts.entries) {
    if (jobIds.includes(seen.job)) corrections.set(key, undefined);
  }
}

/** Earlier versions of the page kept a job's drafts as texts by index. */
export async function convertOldDrafts(jobId) {
  const name = `drafts.${jobId}`;
  for (const [offset, text] of Object.entries(recall(name) ?? {})) {
    const { data } = await api("GET", `v1/jobs/${jobId}/segments`, { query: { offset, limit: 1 } });
    if (data.length) type(data[0], text);
  }
  remember(name, null);
}
