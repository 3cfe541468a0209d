// Model: the first run, and afterwards the engine's state, the other models and the addresses for client tools.

import { h, redrawn } from "../shared/dom.js";
import { detail } from "../shared/notices.js";
import { onStatus, status } from "../shared/status.js";
import { joined, t } from "../shared/words.js";
import { activity } from "./model-activity.js";
import { modelTable } from "./model-choices.js";
import { clientAddresses } from "./model-clients.js";
import { firstRun, hardwareText } from "./model-first-run.js";
import { gpuEngineCard } from "./model/gpu.js";
import { showsFailure, taskPanel } from "./model-task.js";

const BACKENDS = { llamacpp: "llama.cpp", vllm: "vLLM", ollama: "Ollama" };

function engineCard({ engine: { state, model, backend, slots, detail: why }, hardware, arrived }) {
  const name = backend === "transformers" && hardware ? t("gpu.title") : (BACKENDS[backend] ?? backend);
  const facts = joined(name, slots && t("model.slots", { count: slots }), hardware);
  return h(
    "section.card.padded.engine",
    h("header", h("h2", model ?? t("nav.model")), h(`span.chip.${state}`, t(`engine.${state}`))),
    h("p.muted", facts),
    state !== "ready" && why && h(state === "failed" ? "div.problem" : "div", detail(why)),
    state === "ready" &&
      arrived &&
      h("div.callout.good", h("p", t("model.arrived")), h("a.button.primary", { href: "#/library" }, t("model.begin"))),
  );
}

/** Whether what had arrived of a paused download has been deleted since. */
function isDeleted(task, models) {
  const paused = task?.state === "cancelled" && task.step === "download" && task.done > 0;
  return paused && !models.find(({ name }) => name === task.name)?.downloaded;
}

export function modelView({ signal }) {
  const [top, gpu, choices] = [h("div"), h("div"), h("div")];
  const task = taskPanel();
  const live = activity(signal);
  const clients = clientAddresses();
  const drawTop = redrawn(top, (data) => (data.engine ? engineCard(data) : firstRun(data)));
  const drawChoices = redrawn(choices, modelTable);
  const drawGpu = redrawn(gpu, gpuEngineCard);
  let arrived = false;
  let wasReady = false;

  onStatus(() => {
    const { library } = status;
    live.hidden = clients.hidden = !["ready", "restarting"].includes(library?.engine.state);
    if (!library) return;
    const { engine, models, advice, folder, downloads, can_switch: canSwitch, llamacpp_installed: hasEngine } = library;
    const busy = library.task?.state === "running";
    const hardware = hardwareText(library.hardware);
    // Bytes so far are left out while they grow, or every poll would redraw the buttons.
    const steady = models.map((model) => ({ ...model, downloaded: busy ? 0 : model.downloaded }));
    const shared = { models: steady, advised: advice.name, downloads, hasEngine, busy };
    const firstLoad = engine.state === "loading" && arrived && !wasReady;
    const welcoming = canSwitch && (["none", "downloading"].includes(engine.state) || firstLoad);
    arrived ||= welcoming;
    if (arrived && !wasReady && engine.state === "ready") queueMicrotask(() => top.scrollIntoView({ block: "end" }));
    wasReady ||= engine.state === "ready";
    const why = showsFailure(engine.detail) ? null : engine.detail;
    if (welcoming) drawTop({ ...shared, hardware });
    else drawTop({ engine: { ...engine, detail: why }, arrived, hardware: canSwitch && joined(...hardware.gpus) });
    // The choice of mirrors is part of what is drawn, since a failure offers it.
    const shown = library.task && !isDeleted(library.task, models);
    task.show(shown ? { ...library.task, mirrored: downloads.mainland_china } : null);
    drawGpu({ gpu: library.gpu_engine, busy });
    drawChoices({ ...shared, folder, canSwitch, welcoming });
  }, signal);
  return h("div.page", h("h1.unseen", t("nav.model")), top, task.element, gpu, live, choices, clients);
}
