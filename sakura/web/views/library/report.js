// The Japanese in a file that is not translated, and why.

import { api } from "../../shared/api.js";
import { dialog } from "../../shared/dialog.js";
import { h, JAPANESE } from "../../shared/dom.js";
import { number, t } from "../../shared/words.js";

function reasonGroup({ reason, label, count, places }, offer) {
  const example = ({ place, text }) => [
    h("dt", place),
    h("dd", h("span", { lang: JAPANESE }, text), offer?.(reason, text)),
  ];
  return h(
    "details.omission",
    h("summary", label, h("span.chip", number(count))),
    h("dl", places.map(example)),
    count > places.length && h("p.muted.small", t("report.first", { count: places.length })),
  );
}

/** `offer(reason, text)` may give a control to go beside each text. */
export function omissionGroups(omissions, offer) {
  const section = (action) => {
    const groups = omissions.filter((omission) => omission.action === action);
    const shown = groups.map((group) => reasonGroup(group, offer));
    return groups.length > 0 && [h("h3", t(`report.${action}`)), h("div.choices", shown)];
  };
  return ["dropped", "kept"].map(section);
}

export async function showReport(job) {
  const { omissions, notices } = await api("GET", `v1/jobs/${job.id}/report`);
  const body = [
    notices.map((notice) => h("p.callout", notice.message)),
    h("p.muted", t(omissions.length ? "report.text" : "report.none")),
    omissionGroups(omissions),
  ];
  await dialog({ title: t("report.title"), body, wide: true });
}
