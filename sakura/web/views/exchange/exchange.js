// Hand a project on as a bundle, a sheet, XLIFF or TMX, and take in work that was done elsewhere.

import { api, download } from "../../shared/api.js";
import { button, encodingSelect, field, setOptions } from "../../shared/controls.js";
import { dialog } from "../../shared/dialog.js";
import { fill, h } from "../../shared/dom.js";
import { notify, problem } from "../../shared/notices.js";
import { t } from "../../shared/words.js";
import { undoButton } from "../proofread/changes.js";
import { importReport, importSummary } from "./report.js";
import { isReadyToDownload } from "../jobs.js";

const LINE_FORMATS = ["xlsx", "csv", "xlf", "tmx"];
const KINDS = ["lines", "translation", "glossary", "rules", "protect", "before", "after"];

/** `jobIds` gives the jobs whose typed corrections have to be saved first. */
function exportDialog(path, formats, jobIds) {
  const choice = (format, index) =>
    h(
      "label.export-choice",
      h("input", { type: "radio", name: "format", value: format, checked: index === 0 }),
      h("strong", t(`export.${format}`)),
      h("span.muted", t(`export.${format}.text`)),
    );
  const body = h("div.choices", formats.map(choice));
  const submit = async () => {
    if (!(await isReadyToDownload(await jobIds()))) return undefined;
    await download(`${path}/export`, { format: body.querySelector(":checked").value });
    return true;
  };
  return dialog({ title: t("export.title"), body, action: t("export.action"), submit });
}

/**
 * Ask for a file, show what importing it would do, and then do it. `fields` go with the file, and `choices` are more
 * of them, as `[name, label, select]`. `files` were dropped. Resolves with the server's report, or with null.
 */
function importDialog({ title, text, accept, files, fields = {}, choices = [] }) {
  const picker = h("input", { type: "file", accept, required: true });
  const selects = [...choices, ["encoding", t("encoding"), encodingSelect()]];
  const preview = h("div.stack", { "aria-live": "polite" });
  let previewing = new AbortController();
  let previewed = false;

  function send(more, signal) {
    const chosen = selects.map(([name, , select]) => [name, select.value]).filter(([, value]) => value);
    const form = { file: picker.files[0], ...fields, ...Object.fromEntries(chosen), ...more };
    return api("POST", "v1/import", { form, signal });
  }

  async function onchange() {
    previewing.abort();
    previewing = new AbortController();
    previewed = false;
    fill(preview, picker.files.length > 0 && h("p.working", t("import.reading")));
    if (!picker.files.length) return;
    try {
      fill(preview, importReport(await send({ dry_run: true }, previewing.signal)));
      previewed = true;
    } catch (error) {
      if (error.name !== "AbortError") fill(preview, problem(error, picker.files[0].name));
    }
  }

  const options = selects.map(([, label, select]) => field(label, select));
  const inputs = h("div.stack", { onchange }, field(t("file"), picker), h("div.actions", options));
  const body = h("div.stack", h("p", text), inputs, preview);
  const submit = () => (previewed ? send({}) : undefined);
  if (files) {
    picker.files = files;
    onchange();
  }
  return dialog({ title, body, action: t("import.action"), submit, wide: true }).finally(() => previewing.abort());
}

async function imported(options, refresh) {
  const report = await importDialog(options);
  if (!report) return;
  notify(importSummary(report), report.change && undoButton(report.change, refresh));
  location.hash = `#/library/${report.project}`;
  await refresh();
}

function importInto(project, refresh, files) {
  const kinds = [["", t("import.kind.detect")], ...KINDS.map((kind) => [kind, t(`import.kind.${kind}`)])];
  const choices = [["kind", t("import.kind"), setOptions(h("select"), kinds)]];
  return imported({ title: t("import.title"), text: t("import.what"), files, fields: { project }, choices }, refresh);
}

function importBundle(refresh, files) {
  const options = { title: t("bundle.title"), text: t("bundle.text"), accept: ".sakura", fields: { kind: "bundle" } };
  return imported({ ...options, files }, refresh);
}

export function projectItems({ id, jobs }, refresh) {
  const jobIds = async () => (await api("GET", "v1/jobs", { query: { project: id } })).data.map((job) => job.id);
  const formats = ["sakura", ...(jobs ? LINE_FORMATS : [])];
  return [
    [t("export.item"), () => exportDialog(`v1/projects/${id}`, formats, jobIds)],
    [t("import.item"), () => importInto(id, refresh)],
  ];
}

export function jobItems({ id, name }, refresh) {
  const older = { title: t("older.title"), text: t("older.text", { name }), fields: { job: id } };
  return [
    [t("export.item"), () => exportDialog(`v1/jobs/${id}`, LINE_FORMATS, () => [id])],
    [t("older.item"), () => imported(older, refresh)],
  ];
}

export function importProjectButton(refresh) {
  return button(t("bundle.item"), () => importBundle(refresh), { kind: "quiet", symbol: "upload" });
}

/** Whether a drop on a project is one file that can only be meant for importing, which it then offers. */
export function takeImport(files, project, refresh) {
  const suffix = files.length === 1 && /\.(sakura|csv|xlf|xliff|tmx)$/i.exec(files[0].name)?.[1].toLowerCase();
  if (suffix === "sakura") importBundle(refresh, files);
  else if (suffix) importInto(project, refresh, files);
  return Boolean(suffix);
}
