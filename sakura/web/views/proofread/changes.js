// What people have changed in a file or a project, and undoing it.

import { api } from "../../shared/api.js";
import { button } from "../../shared/controls.js";
import { dialog } from "../../shared/dialog.js";
import { CHINESE, fill, h, JAPANESE } from "../../shared/dom.js";
import { notify } from "../../shared/notices.js";
import { dateTime, joined, sentences, t } from "../../shared/words.js";

const PAGE = 50;

/** Gives what happened, in words. */
async function undo(change) {
  const { restored, skipped } = await api("POST", `v1/changes/${change}/undo`);
  return sentences(t("changes.restored", { count: restored }), skipped && t("changes.skipped", { count: skipped }));
}

/** For the notice that announces a change. */
export function undoButton(change, onUndone) {
  return button(t("undo"), async () => {
    notify(await undo(change));
    await onUndone();
  });
}

function summary({ kind, detail }) {
  if (kind === "undo") return h("p.sample", t(`change.${detail.kind}`));
  if (kind === "replacement") return h("p", { lang: CHINESE }, h("del", detail.find), " → ", h("ins", detail.replace));
  return [
    h("p.sample", { lang: JAPANESE }, detail.source ?? detail.name ?? detail.label),
    h("p", { lang: CHINESE }, detail.text),
  ];
}

/** `path` is a job's or a project's. */
export async function showChanges(path) {
  const list = h("div.choices");
  const outcome = h("p.callout.good", { role: "status", hidden: true });
  const more = button(t("changes.older"), () => load(changes));
  let changes = [];

  function row(change) {
    const { id, kind, lines, author, time, undone, undoable } = change;
    const facts = joined(t("changes.lines", { count: lines }), author, dateTime(time));
    const act = async () => {
      outcome.textContent = await undo(id);
      outcome.hidden = false;
      await load([]);
    };
    return h(
      "div.entry",
      h("div", h("p", h("strong", t(`change.${kind}`)), h("small", facts)), summary(change)),
      undoable && !undone && button(t(kind === "undo" ? "changes.redo" : "undo"), act),
      undone && h("span.chip", t("changes.undone")),
    );
  }

  async function load(newer) {
    const query = newer.length ? { limit: PAGE, before: newer.at(-1).id } : { limit: PAGE };
    const { data } = await api("GET", `${path}/changes`, { query });
    changes = [...newer, ...data];
    more.hidden = data.length < PAGE;
    fill(list, changes.length ? changes.map(row) : h("p.muted", t("changes.none")));
  }

  await load([]);
  await dialog({ title: t("changes.title"), body: [outcome, list, more], wide: true });
}
