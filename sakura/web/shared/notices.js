// Tell the user what happened, and what to do about a failure.

import { ApiError } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { isWorded, t } from "./words.js";

const NOTICE_SECONDS = 8;

/** The server's own words, which name the exact cause. */
export const detail = (message) => message && h("p.detail", message);

/** A failure: the server's message, or our words for one that the page found by itself. */
export function problem(error, subject) {
  const isOurs = error instanceof ApiError;
  const cause = isOurs ? detail(error.message || t(`error.${error.code}`)) : [detail(t("error.page")), trace(error)];
  const title = subject && !error.message.includes(subject) && h("strong", subject);
  return h("div.problem", { role: "alert" }, title, cause);
}

const trace = ({ message }) => h("details.detail", h("summary", t("problem.details")), message);

/** A warning's chip and the server's message. */
export function warning({ kind, message }) {
  const words = isWorded(`warning.${kind}`) && h("span.chip.warn", t(`warning.${kind}`));
  return h("p.warning", words, h("span", message));
}

function post(content) {
  const close = { "aria-label": t("close"), onclick: () => notice.remove() };
  const notice = h("div.notice", content, h("button.icon-button", close, icon("close")));
  const notices = document.getElementById("notices");
  [...notices.children].find((other) => other.textContent === notice.textContent)?.remove();
  notices.append(notice);
  return notice;
}

/** A passing message. `action` is a control to go with it. */
export function notify(text, action) {
  const notice = post([h("p", text), action]);
  action?.addEventListener("click", () => notice.remove());
  setTimeout(() => notice.remove(), 1000 * NOTICE_SECONDS);
}

/** The server's doubts about work that it has done. They stay until they are closed. */
export function caution(text, messages) {
  post(h("div", h("p", text), messages.map(detail)));
}

/** A failure stays until it is closed. Under an open dialog it could not be read, so there it goes inside. */
export function report(error, subject) {
  if (error.name === "AbortError") return;
  if (!(error instanceof ApiError)) console.error(error);
  const inDialog = [...document.querySelectorAll("dialog[open] .dialog-problem")].at(-1);
  if (inDialog) fill(inDialog, problem(error, subject));
  else post(problem(error, subject));
}

/** `work`, with its failure reported. */
export function reported(work) {
  return async (...values) => {
    try {
      return await work(...values);
    } catch (error) {
      report(error);
    }
  };
}

/** For work that is polled: its failure shows in `slot` while it lasts. The banner speaks for a server that is away. */
export function shownIn(slot, work) {
  return async () => {
    try {
      await work();
      fill(slot);
    } catch (error) {
      const shown = error.code === "offline" || error.name === "AbortError" ? null : problem(error);
      if (shown?.textContent !== slot.textContent) fill(slot, shown);
    }
  };
}
