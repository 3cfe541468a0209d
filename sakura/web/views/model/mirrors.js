// The one choice that sends every download through the mirrors for mainland China.

import { api } from "../../shared/api.js";
import { button, checkbox, checkField } from "../../shared/controls.js";
import { h } from "../../shared/dom.js";
import { report } from "../../shared/notices.js";
import { refreshStatus, status } from "../../shared/status.js";
import { t } from "../../shared/words.js";

const NETWORK_REASONS = ["unreachable", "refused", "stopped", "damaged"];

async function chooseMirrors(chosen) {
  await api("POST", "v1/library/mirrors", { json: { mainland_china: chosen } });
  await refreshStatus();
}

/** The checkbox. `downloads` is that part of GET /v1/library. */
export function mirrorChoice(downloads) {
  const onchange = ({ target }) =>
    chooseMirrors(target.checked).catch((error) => {
      target.checked = downloads.mainland_china;
      report(error);
    });
  return h(
    "div.mirrors",
    checkField(t("mirrors.choice"), checkbox({ checked: downloads.mainland_china, onchange })),
    h("p.muted.small", t("mirrors.text", downloads.mirrors)),
  );
}

/** For a download that does not get through: a button that chooses the mirrors and calls `retry`. */
export function mirrorOffer(retry) {
  const { downloads } = status.library;
  if (downloads.mainland_china) return null;
  const accept = () => chooseMirrors(true).then(retry);
  return h(
    "div.mirrors",
    button(t("mirrors.offer"), accept, { kind: "primary" }),
    h("p.small", t("mirrors.text", downloads.mirrors)),
  );
}

/** The offer, if the `reason` of a failed download is one that a mirror could mend. */
export const mirrorOfferAfter = (reason, retry) => NETWORK_REASONS.includes(reason) && mirrorOffer(retry);
