// The first run: the hardware found, the model advised, and one button that gets it.

import { button } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { joined, size, t } from "../shared/words.js";
import { load } from "./model-task.js";

export function hardwareText({ gpus, ram_total: ram, cores }) {
  return {
    gpus: gpus.map(({ name, total }) => (total ? `${name} (${size(total)})` : name)),
    system: joined(t("hardware.ram", { size: size(ram) }), t("hardware.cores", { count: cores })),
  };
}

/** What the user agrees to by downloading. */
export function terms(model, hasEngine) {
  const sentences = [!model.on_disk && t("first.licence", model), !hasEngine && t("first.engine")];
  return sentences.filter(Boolean).join(" ");
}

function startButton(model) {
  const label = model.on_disk
    ? t("first.load")
    : model.downloaded
      ? t("first.resume")
      : t("first.download", { size: size(model.size) });
  return button(label, () => load(model.name), { kind: "primary.large" });
}

export function firstRun({ hardware, advised, hasEngine, busy }) {
  const fact = (title, main, note) => h("div.fact", h("h3", title), h("strong", main), h("p.muted", note));
  return h(
    "section.card.welcome",
    h("img", { src: "web/icon.svg", alt: "" }),
    h("h2", t("first.title")),
    h("p.muted", t("first.text")),
    h(
      "div.columns",
      fact(t("first.hardware"), joined(...hardware.gpus) || t("hardware.noGpu"), hardware.system),
      advised
        ? fact(t("first.advised"), advised.name, t(`advice.${advised.runs}`))
        : fact(t("first.advised"), t("advice.none"), t("advice.none.text")),
    ),
    advised && !busy && [startButton(advised), h("p.muted.small", terms(advised, hasEngine))],
  );
}
