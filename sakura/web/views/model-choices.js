// The released models and those in the model folder, to switch to or delete.

import { button, copy, iconButton } from "../shared/controls.js";
import { confirmDeletion, dialog } from "../shared/dialog.js";
import { h } from "../shared/dom.js";
import { isWorded, joined, size, t } from "../shared/words.js";
import { isUsable, terms } from "./model-first-run.js";
import { mirrorChoice } from "./model/mirrors.js";
import { command, load } from "./model-task.js";

function use(model, data) {
  const needsEngine = !data.hasEngine && (model.repository || /\.gguf$/i.test(model.name));
  if (isUsable(model) && !needsEngine) return command("load", { name: model.name });
  const left = model.damaged ? model.size : model.size - model.downloaded;
  const sizeText = !isUsable(model) && t("models.fetch.text", { size: size(left) });
  return dialog({
    title: model.name,
    body: [
      sizeText && h("p", sizeText),
      model.runs && h("p", t(`advice.${model.runs}`)),
      h("p.muted", terms(model, data)),
    ],
    action: t("models.fetch"),
    submit: () => load(model.name).then(() => true),
  });
}

function remove({ name }) {
  return confirmDeletion(t("delete.title", { name }), t("models.delete.text"), () => command("remove", { name }));
}

function row(model, data) {
  const { advised, busy } = data;
  const { name, purpose, runs, loaded, downloaded, damaged, on_disk: onDisk } = model;
  const facts = joined(
    isWorded(`purpose.${purpose}`) && t(`purpose.${purpose}`),
    model.size && size(model.size),
    runs && t(`runs.${runs}`),
    damaged
      ? t("models.damaged.text")
      : onDisk
        ? t("models.onDisk")
        : downloaded && t("models.partial", { size: size(downloaded) }),
  );
  const label = damaged ? t("models.again") : onDisk ? t("models.use") : t("download");
  const attributes = { disabled: busy || (runs === "no" && !onDisk), "aria-label": `${label} ${name}` };
  const chip = damaged
    ? h("span.chip.failed", t("models.damaged"))
    : name === advised && h("span.chip.running", t("models.advised"));
  const action = (!damaged || model.repository) && button(label, () => use(model, data), attributes);
  return h(
    "li",
    h("div", h("strong", name), chip, h("p.muted", facts)),
    model.removable && !loaded && !busy && iconButton("remove", `${t("delete")} ${name}`, () => remove(model)),
    loaded ? h("span.chip.ready", t("models.loaded")) : action,
  );
}

export function modelTable(data) {
  const title = h("header", h("h2", t("models.title")));
  if (!data.canSwitch) return h("section.card.padded", title, h("p.muted", t("models.remote")));
  const isNear = (model) => model.on_disk || model.downloaded > 0 || model.name === data.advised;
  const list = (models) =>
    h(
      "ul.rows",
      models.map((model) => row(model, data)),
    );
  const others = data.models.filter((model) => !isNear(model));
  return h(
    "section.card.padded",
    title,
    list(data.models.filter(isNear)),
    h("details.others", h("summary", t("models.others", { count: others.length })), list(others)),
    h(
      "div.model-folder",
      h("p.muted.small", t("models.folder"), " ", h("code", data.folder)),
      iconButton("copy", t("models.folder.copy"), () => copy(data.folder, t("models.folder.copied"))),
    ),
    !data.welcoming && mirrorChoice(data.downloads),
  );
}
