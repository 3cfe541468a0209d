// Offer the dictionary that the name scan works best with.

import { api, poll } from "../../shared/api.js";
import { button } from "../../shared/controls.js";
import { fill, h } from "../../shared/dom.js";
import { problem } from "../../shared/notices.js";
import { size, t } from "../../shared/words.js";
import { mirrorOfferAfter } from "../model/mirrors.js";

const PATH = "v1/names/dictionary";

/** `signal` stops a download, which the next one resumes. */
export function dictionaryOffer(dictionary, signal, onInstalled) {
  const state = h("div.stack");
  const get = h("div.actions", button(t("names.dictionary.get"), install, { symbol: "download" }));

  async function install() {
    const progress = h("progress", { max: dictionary.size, "aria-label": t("names.dictionary.progress") });
    const watching = new AbortController();
    const watch = async () => (progress.value = (await api("GET", PATH)).downloaded);
    fill(state, progress);
    poll(() => watch().catch(() => {}), 1, watching.signal);
    try {
      await api("POST", PATH, { signal });
      onInstalled();
    } catch (error) {
      fill(state, problem(error), get, mirrorOfferAfter(error.details?.reason, install));
    } finally {
      watching.abort();
    }
  }

  return h("div.callout.dictionary", h("p", t("names.dictionary", { size: size(dictionary.size) })), fill(state, get));
}
