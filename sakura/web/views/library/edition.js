// A new edition of a file, and the corrections that found no place in it.

import { api } from "../../shared/api.js";
import { button, copy, encodingSelect, field } from "../../shared/controls.js";
import { dialog } from "../../shared/dialog.js";
import { CHINESE, h, JAPANESE } from "../../shared/dom.js";
import { t } from "../../shared/words.js";
import { undoButton } from "../proofread/changes.js";
import { saveCorrections } from "../proofread/corrections.js";
import { checkUpload } from "../jobs.js";

function confirmUnrelated(job, file, { unchanged, changed }) {
  const values = { name: job.name, file: file.name, count: unchanged + changed, total: job.segments };
  return dialog({
    title: t("edition.unrelated"),
    body: [h("p", t("edition.unrelated.text", values)), h("p", t("edition.unrelated.advice"))],
    action: t("edition.replace"),
    kind: "danger",
  });
}

function showResult({ id, change, result }, refresh) {
  const { kept, to_review: toReview, stray } = result;
  const review = h("a.button", { href: `#/proofread/${id}?show=to_review` }, t("edition.review"));
  const strays = button(t("unsaved.show"), () => showStrays(id));
  const row = (key, count, control) => count > 0 && h("div.entry", h("p", t(key, { count })), control);
  const body = [
    h("p", t("edition.lines", result)),
    h(
      "div.choices",
      row("edition.kept", kept),
      row("edition.toReview", toReview, review),
      row("edition.stray", stray, strays),
    ),
  ];
  const aside = (close) =>
    change &&
    undoButton(change, () => {
      close();
      return refresh();
    });
  return dialog({ title: t("edition.done"), body, aside });
}

export async function newEdition(job, refresh) {
  // Once saved, they follow their lines.
  await saveCorrections((segment) => segment.job === job.id);
  const picker = h("input", { type: "file", required: true });
  const encoding = encodingSelect();

  async function submit() {
    const [file] = picker.files;
    await checkUpload(file);
    const send = (options) =>
      api("PUT", `v1/jobs/${job.id}/source`, { form: { file, encoding: encoding.value, ...options } });
    const { result } = await send({ dry_run: true });
    const cancelled = !picker.isConnected;
    if (cancelled) return undefined;
    if (result.related || (await confirmUnrelated(job, file, result))) return send();
  }

  const applied = await dialog({
    title: t("job.edition"),
    body: [h("p", t("job.edition.text")), field(t("file"), picker), field(t("encoding"), encoding)],
    action: t("job.edition.upload"),
    submit,
  });
  if (!applied) return;
  refresh();
  await showResult(applied, refresh);
}

export async function showStrays(jobId) {
  const path = `v1/jobs/${jobId}/strays`;
  const { data } = await api("GET", path);

  function row({ id, source, edit }) {
    const discard = async () => {
      await api("DELETE", `${path}/${id}`);
      element.remove();
    };
    const element = h(
      "div.entry",
      h("div", h("p.sample", { lang: JAPANESE }, source), h("p", { lang: CHINESE }, edit)),
      h(
        "div.actions",
        button(t("copy"), () => copy(edit)),
        button(t("discard"), discard),
      ),
    );
    return element;
  }

  await dialog({
    title: t("strays.title"),
    body: [h("p", t("strays.text")), h("div.choices", data.map(row))],
    wide: true,
  });
}
