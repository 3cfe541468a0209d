// The names of a project's speakers, as they are written in all of its files.

import { api } from "../../shared/api.js";
import { clashPanel } from "../../shared/clash.js";
import { dialog } from "../../shared/dialog.js";
import { CHINESE, fill, h, JAPANESE } from "../../shared/dom.js";
import { Drafts } from "../../shared/drafts.js";
import { t } from "../../shared/words.js";
import { offerRedo } from "../jobs.js";

function speakerRow({ source, target, count }, path, drafts) {
  let seen = drafts.get(source)?.seen ?? target;
  const clash = h("div.across");
  const keepDraft = () => drafts.set(source, input.value === (seen ?? "") ? undefined : { seen, text: input.value });
  const input = h("input", {
    lang: CHINESE,
    value: drafts.get(source)?.text ?? target ?? "",
    maxlength: 200,
    "aria-label": t("speakers.target", { name: source }),
    oninput: keepDraft,
  });

  function settle(base, text) {
    [seen, input.value] = [base, text];
    keepDraft();
    fill(clash);
  }

  /** Gives whether nothing is left to save. */
  async function save() {
    if (!drafts.get(source)) return true;
    const text = input.value.trim();
    try {
      await api("PUT", `${path}/speakers`, { json: { source, target: text || null, seen } });
      settle(text, text);
      return true;
    } catch (error) {
      if (!error.details?.speaker) throw error;
      const present = error.details.speaker.target;
      const theirs = present ?? "";
      const choices = { keep: () => settle(present, text), drop: () => settle(present, theirs) };
      fill(clash, clashPanel({ title: t("clash.speaker"), theirs, mine: text, ...choices })).scrollIntoView();
      return false;
    }
  }

  const name = h("span", { lang: JAPANESE }, source);
  return { element: h("div.speaker-row", name, input, h("small", t("speakers.count", { count })), clash), save };
}

/** `path` is the project's. */
export async function editSpeakers(path) {
  const { data } = await api("GET", `${path}/speakers`);
  if (!data.length) return dialog({ title: t("speakers.title"), body: h("p", t("speakers.none")) });
  const drafts = new Drafts(`${path}/speakers`);
  const rows = data.map((speaker) => speakerRow(speaker, path, drafts));

  async function submit() {
    for (const row of rows) if (!(await row.save())) return undefined;
    return true;
  }

  const list = h(
    "div.choices",
    rows.map((row) => row.element),
  );
  const body = [
    h("p.muted", t("speakers.text")),
    drafts.entries.length > 0 && h("p.callout", t("draft.restored")),
    list,
  ];
  if (await dialog({ title: t("speakers.title"), body, action: t("save"), decline: t("close"), submit, wide: true })) {
    await offerRedo(path);
  }
}
