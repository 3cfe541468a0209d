// The download or load that is under way, or why the last one failed.

import { api } from "../shared/api.js";
import { button } from "../shared/controls.js";
import { fill, h, redrawn } from "../shared/dom.js";
import { detail } from "../shared/notices.js";
import { refreshStatus, status } from "../shared/status.js";
import { joined, size, t, timeLeft } from "../shared/words.js";
import { mirrorOffer, mirrorOfferAfter } from "./model/mirrors.js";

const SPEED_SAMPLES = 10;
const GPU_ENGINE = "GPU engine";
const DOWNLOADS = ["install", "download"];

// The server reports its last task until there is another, so the page notes a failure that the user has closed.
let closed = false;

export async function command(action, json) {
  await api("POST", `v1/library/${action}`, { json });
  if (action !== "remove") closed = false;
  await refreshStatus();
}

export const load = (name, unverified = false) => command("load", { name, download: true, unverified });

function again({ name, step }) {
  if (name === "llama.cpp") return command("install");
  if (name !== GPU_ENGINE) return load(name);
  return command(`gpu-engine/${{ compare: "compare", load: "compare", remove: "remove" }[step] ?? "install"}`);
}

/** Whether the task's panel shows this failure, which the engine's card then need not repeat. */
export function showsFailure(message) {
  const error = status.library.task?.error;
  return !closed && Boolean(error) && message.includes(error);
}

const titleOf = ({ name }) => (name === GPU_ENGINE ? t("gpu.title") : name);

function failure(task, close) {
  const { name, reason, error } = task;
  const unreleased = !status.library.models.find((model) => model.name === name)?.repository;
  const retry =
    reason === "unverified"
      ? button(t("task.unverified"), () => load(name, true))
      : reason === "incomplete"
        ? !unreleased && button(t("models.again"), () => load(name))
        : button(t("job.retry"), () => again(task));
  return h(
    "div.problem",
    { role: "alert" },
    !error.includes(titleOf(task)) && h("strong", titleOf(task)),
    detail(error),
    mirrorOfferAfter(reason, () => again(task)),
    h("div.actions", retry, button(t("close"), close, { kind: "quiet" })),
  );
}

function paused(task, close) {
  return h(
    "div.callout.paused",
    h("p", t("task.paused", { name: titleOf(task) })),
    h(
      "div.actions",
      button(t("job.resume"), () => again(task)),
      button(t("close"), close, { kind: "quiet" }),
    ),
    mirrorOffer(() => again(task)),
  );
}

function running(task, ...progress) {
  const { step } = task;
  const title =
    step === "install" && task.name === GPU_ENGINE ? t("task.gpu") : t(`task.${step}`, { name: titleOf(task) });
  const label = DOWNLOADS.includes(step) ? t("job.pause") : step === "compare" && t("cancel");
  const stop = label && button(label, () => command("cancel"));
  return h("section.card.padded", h("header", h("h2", title), stop), progress);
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
    if (task.state === "cancelled") return !closed && DOWNLOADS.includes(task.step) && paused(task, close);
    closed = false;
    return task.state === "running" && running(task, progress, figures);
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
      : DOWNLOADS.includes(rest.step)
        ? t("task.connecting")
        : t("task.patience");
    // The button that started it may be far down the page.
    const state = [rest.state, rest.name, rest.error].join();
    if (state !== shownState) element.scrollIntoView({ block: "nearest" });
    shownState = state;
  }

  return { element, show };
}
