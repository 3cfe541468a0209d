// The first run: the hardware found, the model advised, and one button that gets it.

import { button } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { joined, sentences, size, t } from "../shared/words.js";
import { mirrorChoice } from "./model/mirrors.js";
import { load } from "./model-task.js";

export function hardwareText({ gpus, ram_total: ram, cores }) {
  return {
    gpus: gpus.map(({ name, total }) => (total ? `${name} (${size(total)})` : name)),
    system: joined(t("hardware.ram", { size: size(ram) }), t("hardware.cores", { count: cores })),
  };
}

export const isUsable = (model) => model.on_disk && !model.damaged;

/** What the user agrees to by downloading. */
export function terms(model, { hasEngine, downloads: { hosts } }) {
  return sentences(
    !isUsable(model) && t("first.licence", { licence: model.licence, host: hosts.hub }),
    !hasEngine && t("first.engine", { host: hosts.github }),
  );
}

function startButton(model) {
  const label = isUsable(model)
    ? t("first.load")
    : model.downloaded && !model.damaged
      ? t("first.resume")
      : t("first.download", { size: size(model.size) });
  return button(label, () => load(model.name), { kind: "primary.large" });
}

/** A model that is on disk already is offered before a download. */
export function firstRun(data) {
  const { hardware, models, downloads, busy } = data;
  const advised = models.find((model) => model.name === data.advised);
  const offered = (advised && isUsable(advised) ? advised : models.find(isUsable)) ?? advised;
  const fact = (title, main, note) => h("div.fact", h("h3", title), h("strong", main), h("p.muted", note));
  return h(
    "section.card.welcome",
    h("img", { src: "web/icon.svg", alt: "" }),
    h("h2", t("first.title")),
    h("p.muted", t("first.text")),
    h(
      "div.columns",
      fact(t("first.hardware"), joined(...hardware.gpus) || t("hardware.noGpu"), hardware.system),
      offered
        ? fact(
            t(offered === advised ? "first.advised" : "first.found"),
            offered.name,
            offered.runs && t(`advice.${offered.runs}`),
          )
        : fact(t("first.advised"), t("advice.none"), t("advice.none.text")),
    ),
    offered && !busy && [mirrorChoice(downloads), startButton(offered), h("p.muted.small", terms(offered, data))],
  );
}
