// The GPU engine: the offer to install it, and how it compares with llama.cpp on the present model.

import { button } from "../../shared/controls.js";
import { confirmDeletion, dialog } from "../../shared/dialog.js";
import { h } from "../../shared/dom.js";
import { detail } from "../../shared/notices.js";
import { listed, number, size, t } from "../../shared/words.js";
import { command } from "../model-task.js";

const ENGINES = ["llamacpp", "transformers"];

const engineName = (engine) => (engine === "llamacpp" ? "llama.cpp" : t("gpu.title"));

function install({ download_size: download, disk_size: disk, hosts }) {
  return dialog({
    title: t("gpu.install"),
    body: [
      h("p", t("gpu.install.size", { download: size(download), disk: size(disk), hosts: listed(...hosts) })),
      h("p.muted", t("gpu.install.text")),
    ],
    action: t("gpu.install.agree"),
    submit: () => command("gpu-engine/install").then(() => true),
  });
}

function compare() {
  return dialog({
    title: t("gpu.compare"),
    body: h("p", t("gpu.compare.text")),
    action: t("gpu.compare.agree"),
    submit: () => command("gpu-engine/compare").then(() => true),
  });
}

function remove() {
  return confirmDeletion(t("gpu.remove"), t("gpu.remove.text"), () => command("gpu-engine/remove"));
}

function figures({ timings, failures, faster }) {
  const row = (engine) => {
    const timing = timings[engine];
    const cells = timing
      ? [Math.round(timing.single), Math.round(timing.batch), timing.book_minutes].map((value) =>
          h("td", number(value)),
        )
      : h("td", { colspan: 3 }, t("gpu.failed"));
    return h("tr", h("th", { scope: "row" }, engineName(engine)), cells);
  };
  const head = [t("gpu.single"), t("gpu.batch"), t("gpu.book")].map((title) => h("th", title));
  return [
    h("table.faults", h("thead", h("tr", h("td"), head)), h("tbody", ENGINES.map(row))),
    Object.values(failures).map(detail),
    h("p", t("gpu.faster", { name: engineName(faster) })),
  ];
}

/** `gpu` is `gpu_engine` of GET /v1/library. */
export function gpuEngineCard({ gpu, busy }) {
  const { suits_model: suits, available, removable, comparison } = gpu;
  if (!suits && !removable && !comparison) return null;
  const attributes = { disabled: busy };
  const next = available
    ? (suits || comparison) && button(t(comparison ? "gpu.compare.again" : "gpu.compare"), compare, attributes)
    : suits && button(t("gpu.install"), () => install(gpu), attributes);
  return h(
    "section.card.padded.gpu",
    h("header", h("h2", t("gpu.title"))),
    comparison ? figures(comparison) : h("p.muted", t(suits ? "gpu.offer" : "gpu.idle")),
    h("div.actions", next, removable && button(t("gpu.remove"), remove, { ...attributes, kind: "quiet" })),
  );
}
