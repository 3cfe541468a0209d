// What stands under a line in Proofread: its warnings, its former source, and other texts that it could have.

import { button } from "../../shared/controls.js";
import { CHINESE, h, JAPANESE } from "../../shared/dom.js";
import { warning } from "../../shared/notices.js";
import { t } from "../../shared/words.js";

/** `text`, with the stretch in which it differs from `other` marked. */
function difference(text, other) {
  const [ours, theirs] = [[...text], [...other]];
  const most = Math.min(ours.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && ours[start] === theirs[start]) start += 1;
  while (start + end < most && ours.at(-end - 1) === theirs.at(-end - 1)) end += 1;
  const part = (from, to) => ours.slice(from, to).join("");
  return [part(0, start), h("del", part(start, ours.length - end)), part(ours.length - end)];
}

export function formerSource({ source, old_source: former }) {
  const label = h("span.chip", t("segment.formerSource"));
  return former && h("p.note", label, h("span", { lang: JAPANESE }, difference(former, source)));
}

/** The server's message would only quote the former source or the imported text, which are shown anyway. */
function brief(doubt, segment) {
  if (doubt.kind === "review" && segment.old_source) return { ...doubt, message: t("segment.sourceChanged") };
  return doubt.kind === "clash" ? { ...doubt, message: "" } : doubt;
}

/** `take(text)` makes one of the other texts the line's correction. */
export function notes(segment, take) {
  const offer = (kind) =>
    segment[kind] &&
    segment[kind] !== segment.text &&
    h(
      "p.note",
      h("span.chip", t(`segment.${kind}`)),
      h("span", { lang: CHINESE }, segment[kind]),
      button(t("segment.take"), () => take(segment[kind]), { kind: "quiet" }),
    );
  return [segment.warnings.map((doubt) => warning(brief(doubt, segment))), offer("clash"), offer("suggestion")];
}
