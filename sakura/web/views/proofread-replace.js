// Find and replace in the translations of a job or a project, with a preview in which lines can be left out.

import { api } from "../shared/api.js";
import { checkbox, checkField, field } from "../shared/controls.js";
import { dialog } from "../shared/dialog.js";
import { CHINESE, fill, h, isComposing, JAPANESE, onTyped } from "../shared/dom.js";
import { notify, reported } from "../shared/notices.js";
import { sentences, t } from "../shared/words.js";
import { undoButton } from "./proofread/changes.js";

/** The server leaves control codes alone, so a match is marked only where `after` shows that it was replaced. */
function replaced(before, after, { find, replace }) {
  const [first, ...rest] = before.split(find);
  let at = first.length;
  const marks = rest.map((part) => {
    const kept =
      !after.startsWith(replace + part, at) || (replace.length < find.length && after.startsWith(find + part, at));
    at += (kept ? find : replace).length + part.length;
    return [kept ? find : [h("del", find), h("ins", replace)], part];
  });
  return [first, marks];
}

function changeRow({ id, job, index, source, before, after }, shown) {
  const onchange = ({ target }) => (target.checked ? shown.skip.delete(id) : shown.skip.add(id));
  const file = shown.fileNames?.get(job);
  return h(
    "label.change",
    checkbox({ checked: true, onchange }),
    h("span.line-number", index + 1),
    h(
      "div",
      h("p.sample", { lang: JAPANESE }, file && h("span.speaker", file), source),
      h("p", { lang: CHINESE }, replaced(before, after, shown)),
    ),
  );
}

/** `path` is that of a job or a project. `wider` is the path of a job's project, if that has other files. */
export async function findAndReplace({ path, wider, fileNames }, text, onChanged) {
  // Enter is how a word is finished, and must not replace it with nothing.
  const onkeydown = (event) => {
    if (event.key !== "Enter" || isComposing(event)) return;
    event.preventDefault();
    if (event.target === find) replace.focus();
    reported(preview)();
  };
  const find = h("input", { lang: CHINESE, value: text, required: true, onkeydown });
  const replace = h("input", { lang: CHINESE, maxlength: 1000, onkeydown });
  const everywhere = checkbox({ onchange: reported(preview), onkeydown });
  const keepRule = checkbox({ onkeydown });
  const summary = h("p.muted", { role: "status" });
  const changes = h("div.choices", { onkeydown });
  let shown = null;

  const typed = () => ({ find: find.value, replace: replace.value, path: everywhere.checked ? wider : path });
  const isTyped = (wanted) => Object.entries(typed()).every(([name, value]) => wanted?.[name] === value);

  async function preview() {
    const wanted = typed();
    if (isTyped(shown)) return;
    const json = { find: wanted.find, replace: wanted.replace };
    const { total, data, as_of } = json.find
      ? await api("POST", `${wanted.path}/replace`, { json })
      : { total: 0, data: [] };
    if (!isTyped(wanted) || isTyped(shown)) return;
    const severalFiles = wanted.path.startsWith("v1/projects");
    shown = { ...wanted, total, as_of, skip: new Set(), fileNames: severalFiles ? fileNames : null };
    const found =
      total > data.length ? t("replace.some", { total, shown: data.length }) : t("replace.found", { count: total });
    const deletion = total > 0 && !json.replace && h("strong", " ", t("replace.deletes"));
    fill(summary, json.find ? found : t("replace.hint"), deletion);
    fill(
      changes,
      data.map((change) => changeRow(change, shown)),
    );
  }

  /** Only what has been previewed is applied. */
  async function submit() {
    if (!isTyped(shown) || !(shown.total || keepRule.checked)) return preview();
    const { find, replace, as_of, skip } = shown;
    const json = { find, replace, as_of, skip_ids: [...skip], keep_rule: keepRule.checked, apply: true };
    return api("POST", `${shown.path}/replace`, { json });
  }

  for (const input of [find, replace]) onTyped(input, reported(preview));
  reported(preview)();
  const fields = h("div.columns", field(t("replace.find"), find), field(t("replace.with"), replace));
  const options = h(
    "div.toolbar",
    wider && checkField(t("replace.everywhere"), everywhere),
    checkField(t("replace.keepRule"), keepRule),
  );
  const body = [fields, options, summary, changes];
  const done = await dialog({ title: t("replace.title"), body, action: t("replace.apply"), submit, wide: true });
  if (!done) return;
  const skipped = done.skipped && t("replace.skipped", { count: done.skipped });
  const outcome = sentences(t("replace.done", { count: done.total }), skipped);
  notify(outcome, done.change && undoButton(done.change, onChanged));
  await onChanged();
}
