// Add files to a project, by choosing or dropping them.

import { api } from "../../shared/api.js";
import {
  button,
  checkbox,
  checkField,
  encodingSelect,
  field,
  glossaryOptions,
  iconButton,
  setOptions,
} from "../../shared/controls.js";
import { fill, h } from "../../shared/dom.js";
import { icon } from "../../shared/icons.js";
import { problem, report, reported } from "../../shared/notices.js";
import { recall, remember } from "../../shared/storage.js";
import { t } from "../../shared/words.js";
import { takeImport } from "../exchange/exchange.js";
import { takeDrop } from "../games/upload.js";
import { checkUpload, DEFAULT_PROJECT, inReadingOrder, ownGlossaryOptions } from "../jobs.js";
import { reviewNames } from "../names.js";

export function uploader(projectId, refresh, signal) {
  // The files of a named project share its glossary. Those of the default one are unrelated.
  const choosesGlossary = projectId === DEFAULT_PROJECT;
  const uploads = h("div.stack", { "aria-live": "polite" });
  const formats = h("p.muted.formats");
  const glossary = setOptions(
    h("select", { onchange: () => remember("glossary", glossary.value) }),
    glossaryOptions([]),
  );
  const namesFirst = checkbox();
  const keepTitle = checkbox();
  const encoding = encodingSelect();
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => add(picker.files) });
  let maxBytes = Infinity;
  let projectGlossary = null;

  async function upload(file, options) {
    const line = h("div", h("p.working", t("library.uploading", { name: file.name })));
    uploads.append(line);
    try {
      await checkUpload(file, maxBytes);
      const job = await api("POST", "v1/jobs", { form: { file, project: projectId, ...options } });
      line.remove();
      refresh();
      return job;
    } catch (error) {
      const dismiss = iconButton("close", t("close"), () => line.remove());
      line.classList.add("refused");
      if (signal.aborted) report(error, file.name);
      else fill(line, problem(error, file.name), dismiss).scrollIntoView({ block: "nearest" });
      return null;
    }
  }

  const add = reported(async (chosen) => {
    const files = [...chosen].sort(inReadingOrder);
    picker.value = "";
    for (const old of uploads.querySelectorAll(".refused")) old.remove();
    const options = { glossary: glossary.value, encoding: encoding.value, paused: namesFirst.checked };
    if (keepTitle.checked) options.translate_title = false;
    const jobs = [];
    for (const file of files) jobs.push(await upload(file, options));
    const added = jobs.filter(Boolean);
    if (!options.paused || !added.length) return;
    if (await reviewNames(added, options.glossary || projectGlossary, t("names.start"))) {
      for (const job of added) await api("POST", `v1/jobs/${job.id}/resume`);
      refresh();
    }
  });

  function show(project, glossaries, limits) {
    maxBytes = limits.max_bytes;
    projectGlossary = project.glossary;
    picker.accept = limits.suffixes.join(",");
    formats.textContent = limits.suffixes.join("  ");
    zone.classList.toggle("compact", project.jobs > 0);
    if (choosesGlossary) setOptions(glossary, ownGlossaryOptions(project, glossaries), recall("glossary"));
  }

  const zone = h(
    "div.dropzone",
    icon("upload"),
    h("div", h("h3", t("library.drop")), formats),
    button(t("library.choose"), () => picker.click(), { kind: "primary" }),
    picker,
  );
  const highlight = (on) => zone.classList.toggle("over", on);
  const ondragover = ({ dataTransfer, target }) =>
    highlight(dataTransfer.types.includes("Files") && !target.closest?.("dialog"));
  const ondrop = ({ dataTransfer }) => {
    highlight(false);
    if (!takeImport(dataTransfer.files, projectId, refresh) && !takeDrop(dataTransfer)) add(dataTransfer.files);
  };
  addEventListener("dragover", ondragover, { signal });
  addEventListener("dragleave", () => highlight(false), { signal });
  addEventListener("drop", ondrop, { signal });

  const options = h(
    "div.toolbar",
    choosesGlossary && field(t("glossary"), glossary),
    field(t("encoding"), encoding),
    checkField(t("library.namesFirst"), namesFirst),
    checkField(t("library.keepTitle"), keepTitle),
  );
  return { card: h("section.card.intake", zone, options), outcomes: uploads, show };
}
