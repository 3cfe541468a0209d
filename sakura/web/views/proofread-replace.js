// Find and replace in a job's translations, with a preview in which lines can be left out.

import { api } from "../shared/api.js";
import { checkbox, field } from "../shared/controls.js";
import { dialog } from "../shared/dialog.js";
import { CHINESE, fill, h, JAPANESE, onTyped } from "../shared/dom.js";
import { notify, reported } from "../shared/notices.js";
import { t } from "../shared/words.js";

function changeRow({ index, source, before }, { find, replace, skip }) {
  const onchange = ({ target }) => (target.checked ? skip.delete(index) : skip.add(index));
  const parts = before.split(find).map((part, place) => [place > 0 && [h("del", find), h("ins", replace)], part]);
  return h(
    "label.change",
    checkbox({ checked: true, onchange }),
    h("span.line-number", index + 1),
    h("div", h("p.sample", { lang: JAPANESE }, source), h("p", { lang: CHINESE }, parts)),
  );
}

export async function findAndReplace(jobId, text) {
  const path = `v1/jobs/${jobId}/replace`;
  const find = h("input", { lang: CHINESE, value: text, required: true });
  const replace = h("input", { lang: CHINESE, maxlength: 1000 });
  const summary = h("p.muted", { role: "status" });
  const changes = h("div.choices");
  let shown = null;

  const isTyped = (wanted) => wanted?.find === find.value && wanted.replace === replace.value;

  async function preview() {
    const json = { find: find.value, replace: replace.value };
    if (isTyped(shown)) return;
    const { total, data } = json.find ? await api("POST", path, { json }) : { total: 0, data: [] };
    if (!isTyped(json) || isTyped(shown)) return;
    shown = { ...json, total, skip: new Set() };
    const found =
      total > data.length ? t("replace.some", { total, shown: data.length }) : t("replace.found", { count: total });
    summary.textContent = json.find ? found : t("replace.hint");
    fill(
      changes,
      data.map((change) => changeRow(change, shown)),
    );
  }

  /** Only what has been previewed is applied. */
  async function submit() {
    if (!isTyped(shown) || !shown.total) return preview();
    return api("POST", path, {
      json: { find: shown.find, replace: shown.replace, skip: [...shown.skip], apply: true },
    });
  }

  for (const input of [find, replace]) onTyped(input, reported(preview));
  reported(preview)();
  const fields = h("div.columns", field(t("replace.find"), find), field(t("replace.with"), replace));
  const body = [fields, summary, changes];
  const done = await dialog({ title: t("replace.title"), body, action: t("replace.apply"), submit, wide: true });
  if (done) notify(t("replace.done", { count: done.total }));
}
