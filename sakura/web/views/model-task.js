// The download or load that is under way, or why the last one failed.

import { api } from "../shared/api.js";
import { button } from "../shared/controls.js";
import { fill, h, redrawn } from "../shared/dom.js";
import { detail } from "../shared/notices.js";
import { refreshStatus } from "../shared/status.js";
import { joined, size, t, timeLeft } from "../shared/words.js";

const SPEED_SAMPLES = 10;

// The server reports its last task until there is another, so the page notes a failure that the user has closed.
let closed = false;

export async function command(action, json) {
  await api("POST", `v1/library/${action}`, { json });
  closed = false;
  await refreshStatus();
}

// Once chosen, the mirror also serves a download that is paused and resumed.
let mirrored = false;

export function load(name, mirror = mirrored) {
  mirrored = mirror;
  return command("load", { name, download: true, mirror });
}

function failure({ name, step, error }, close) {
  const retry = button(t("job.retry"), () => (name === "llama.cpp" ? command("install") : load(name, false)));
  const mirror = step === "download" && button(t("task.mirror"), () => load(name, true));
  const words = [h("strong", name), h("p", t(`task.${step}.failed`)), detail(error)];
  return h(
    "div.problem",
    { role: "alert" },
    words,
    h("div.actions", retry, mirror, button(t("close"), close, { kind: "quiet" })),
  );
}

function paused({ name }) {
  const mirror = !mirrored && button(t("task.mirror"), () => load(name, true));
  const resume = button(t("job.resume"), () => load(name));
  return h("div.callout", h("p", t("task.paused", { name })), h("div.actions", resume, mirror));
}

export function taskPanel() {
  const element = h("div");
  const progress = h("progress", { "aria-label": t("proofread.progress") });
  const figures = h("p.muted");
  let samples = [];
  let shownState;

  const draw = redrawn(element, (task) => {
    samples = [];
    if (task.state === "failed") return !closed && failure(task, close);
    closed = false;
    if (task.state === "cancelled" && task.step === "download" && task.unfinished) return paused(task);
    if (task.state !== "running") return null;
    const stop = task.step !== "load" && button(t("job.pause"), () => command("cancel"));
    return h("section.card.padded", h("header", h("h2", t(`task.${task.step}`, task)), stop), progress, figures);
  });

  function close() {
    closed = true;
    fill(element);
  }

  function transferText(done, total) {
    samples = [...samples.slice(-SPEED_SAMPLES), { done, at: performance.now() / 1000 }];
    const speed = (done - samples[0].done) / (samples.at(-1).at - samples[0].at);
    const moving = speed > 0;
    return joined(
      `${size(done)} / ${size(total)}`,
      moving && `${size(speed)}/s`,
      moving && timeLeft((total - done) / speed),
    );
  }

  function show(task) {
    const { done, total, ...rest } = task ?? {};
    draw({ ...rest, closed });
    if (total) progress.value = done / total;
    else progress.removeAttribute("value");
    figures.textContent = total
      ? transferText(done, total)
      : rest.step === "load"
        ? t("task.patience")
        : t("task.connecting");
    // The button that started it may be far down the page.
    if (rest.state !== shownState) element.scrollIntoView({ block: "nearest" });
    shownState = rest.state;
  }

  return { element, show };
}
