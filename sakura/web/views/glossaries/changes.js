// Changes to terms, from the first key press until the server has them.
//
// A draft is `{glossary, term, seen, due}`. `seen` is the term that it was typed over, or null for a new one.

import { api, ApiError } from "../../shared/api.js";
import { notify } from "../../shared/notices.js";
import { Outbox } from "../../shared/outbox.js";
import { t } from "../../shared/words.js";

export const FIELDS = ["source", "target", "gender", "kind", "note"];

/** Also announces "term", with a draft's `key` and the `term` as the server now has it, or null if it has none. */
export const termChanges = new Outbox("terms", send);

export const areSame = (one, other) => FIELDS.every((name) => (one[name] ?? "").trim() === (other[name] ?? "").trim());

export const patchTerms = (glossaryId, json) =>
  api("PATCH", `v1/glossaries/${glossaryId}`, { json, query: { brief: true } });

const announce = (key, term) => termChanges.dispatchEvent(new CustomEvent("term", { detail: { key, term } }));

async function send(key, { glossary, term, seen }) {
  const source = term.source.trim();
  if (!source) throw new ApiError("term_empty");
  const entry = { ...term, revision: seen?.revision ?? 0 };
  if (seen && seen.source !== source) entry.replaces = seen.source;
  let saved;
  try {
    [saved] = (await patchTerms(glossary, { put: [entry] })).terms;
  } catch (error) {
    if (error.code === "not_found") return termChanges.set(key, undefined);
    if (error.code !== "conflict") throw error;
    const present = error.details.term;
    // The server has this very term already if its first answer was lost on the way.
    if (present && areSame(present, term)) saved = present;
    else if (entry.replaces && error.details.source === source) throw new ApiError("term_taken");
    else {
      notify(t("clash.termNotice", { name: source }));
      announce(key, present);
      return termChanges.amend(key, { due: false });
    }
  }
  announce(key, saved);
  if (areSame(termChanges.drafts.get(key)?.term ?? term, term)) termChanges.set(key, undefined);
  else termChanges.amend(key, { seen: saved });
}
