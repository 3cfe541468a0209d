// What an import has done, or would do.

import { CHINESE, h, JAPANESE, marked } from "../../shared/dom.js";
import { joined, t } from "../../shared/words.js";

const COUNTS = ["files", "changed", "to_review", "marked", "machine", "terms", "rules", "remembered", "clashes", "unplaced"];
const SHOWN = 100;

export function importSummary({ counts }) {
  const parts = COUNTS.map((name) => counts[name] > 0 && t(`import.count.${name}`, { count: counts[name] }));
  return joined(...parts) || t("import.nothing");
}

const japanese = (text) => text && h("p.sample", { lang: JAPANESE }, marked(text, []));
const chinese = (label, text) => h("p", label && h("span.muted", `${label} `), h("span", { lang: CHINESE }, text));

function change({ file, place, source, before, after, to_review }) {
  return [
    h("p.muted", joined(file || t("glossary"), place), " ", to_review && h("span.chip.warn", t("import.unsure"))),
    japanese(source),
    h("p", { lang: CHINESE }, before && [h("del", before), " "], h("ins", after ?? t("import.takenBack"))),
  ];
}

function clash({ file, place, source, ours, theirs }) {
  return [
    h("p.muted", joined(file || t("glossary"), place)),
    japanese(source),
    chinese(t("import.ours"), ours),
    chinese(t("import.theirs"), theirs),
  ];
}

function unplaced({ place, source, text, reason }) {
  return [h("p.muted", joined(place, t(`import.unplaced.${reason}`))), japanese(source), chinese("", text)];
}

function section(title, total, entries, draw, open) {
  const shown = entries.slice(0, SHOWN).map((entry) => h("div", draw(entry)));
  const more = total > shown.length && h("p.muted", t("import.more", { count: total - shown.length }));
  return total > 0 && h("details", { open }, h("summary", title), h("div.choices", shown), more);
}

export function importReport(report) {
  const { counts } = report;
  const heading = t(report.created ? "import.creates" : "import.into", {
    kind: t(`import.kind.${report.kind}`),
    name: report.name,
  });
  return [
    h("p", heading),
    h("p", h("strong", importSummary(report))),
    report.notices.map((notice) => h("p.callout", notice.message)),
    section(t("import.clashes"), counts.clashes, report.clashes, clash, true),
    section(t("import.unplaced"), counts.unplaced, report.unplaced, unplaced, !counts.changed),
    section(t("import.changes"), counts.changed + counts.terms, report.changes, change, true),
  ];
}
