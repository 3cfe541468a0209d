// Model: the first run, and afterwards the engine's state, the other models and the addresses for client tools.

import { h, redrawn } from "../shared/dom.js";
import { detail } from "../shared/notices.js";
import { onStatus, status } from "../shared/status.js";
import { joined, t } from "../shared/words.js";
import { activity } from "./model-activity.js";
import { modelTable } from "./model-choices.js";
import { clientAddresses } from "./model-clients.js";
import { firstRun, hardwareText } from "./model-first-run.js";
import { taskPanel } from "./model-task.js";

const BACKENDS = { llamacpp: "llama.cpp", vllm: "vLLM", ollama: "Ollama" };

function engineCard({ engine: { state, model, backend, slots, detail: why }, hardware, arrived }) {
  const facts = joined(BACKENDS[backend] ?? backend, slots && t("model.slots", { count: slots }), hardware);
  return h(
    "section.card.padded.engine",
    h("header", h("h2", model ?? t("nav.model")), h(`span.chip.${state}`, t(`engine.${state}`))),
    h("p.muted", facts),
    state !== "ready" && h(state === "failed" ? "div.problem" : "div", h("p", t(`banner.${state}`)), detail(why)),
    state === "ready" &&
      arrived &&
      h("div.callout.good", h("p", t("model.arrived")), h("a.button.primary", { href: "#/library" }, t("model.begin"))),
  );
}

export function modelView({ signal }) {
  const [top, choices] = [h("div"), h("div")];
  const task = taskPanel();
  const live = activity(signal);
  const clients = clientAddresses();
  const drawTop = redrawn(top, (data) => (data.engine ? engineCard(data) : firstRun(data)));
  const drawChoices = redrawn(choices, modelTable);
  let arrived = false;

  onStatus(() => {
    const { library } = status;
    live.hidden = clients.hidden = !["ready", "restarting"].includes(library?.engine.state);
    if (!library) return;
    const { engine, models, advice, folder, can_switch: canSwitch, llamacpp_installed: hasEngine } = library;
    const busy = library.task?.state === "running";
    const hardware = hardwareText(library.hardware);
    // Bytes so far are left out while they grow, or every poll would redraw the buttons.
    const steady = models.map((model) => ({ ...model, downloaded: busy ? 0 : model.downloaded }));
    if (canSwitch && (["none", "downloading"].includes(engine.state) || (engine.state === "loading" && arrived))) {
      arrived = true;
      drawTop({ hardware, advised: steady.find((model) => model.name === advice.name), hasEngine, busy });
    } else {
      drawTop({ engine, arrived, hardware: canSwitch && joined(...hardware.gpus) });
    }
    const unfinished = models.some(
      ({ name, on_disk: onDisk, removable }) => name === library.task?.name && removable && !onDisk,
    );
    task.show(library.task && { ...library.task, unfinished: !busy && unfinished });
    drawChoices({ models: steady, advised: advice.name, folder, canSwitch, hasEngine, busy });
  }, signal);
  return h("div.page", h("h1.unseen", t("nav.model")), top, task.element, live, choices, clients);
}
