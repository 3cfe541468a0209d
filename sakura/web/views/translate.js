// Translate: paste Japanese, and read the Chinese beside it as it arrives.

import { api } from "../shared/api.js";
import { button, copy, emptyState, field, glossaryOptions, setOptions } from "../shared/controls.js";
import { CHINESE, fill, h, isComposing, JAPANESE, marked } from "../shared/dom.js";
import { notify, problem, shownIn, warning } from "../shared/notices.js";
import { canOnlyTranslate } from "../shared/status.js";
import { recall, remember } from "../shared/storage.js";
import { joined, t } from "../shared/words.js";
import { Paste, warningsOf } from "./translate/paste.js";

const SAMPLE = [
  "駅を出ると、桜の花びらが風に舞っていた。",
  "「遅いよ。もう三十分も待ったんだから」",
  "彼女はそう言って、少しだけ笑った。",
].join("\n");

// This outlives the view, so that a translation goes on while the user looks at another.
let run = null;

/** Take up the translation that this tab had before it was reloaded. */
export function restorePaste() {
  const kept = recall("paste", "sessionStorage");
  run = kept && new Paste(kept);
  if (kept?.wasActive) run.start();
  const keep = () => remember("paste", run, "sessionStorage");
  addEventListener("pagehide", keep);
  document.addEventListener("visibilitychange", keep);
}

async function copyResult() {
  const { text, missing } = run.result();
  if (!text) return notify(t("translate.nothing"));
  await copy(text, missing ? t("translate.copiedPart", { count: missing }) : t("copied"));
}

function cells(line, script) {
  if (!line.source.trim()) return [];
  const mark = (text, { source, target, note }) => ({
    text,
    kind: "term",
    title: joined(`${source} → ${target}`, note),
  });
  const sources = line.terms.map((term) => mark(term.source, term));
  const targets = line.terms.flatMap((term) => term.target.split("/").map((target) => mark(target, term)));
  const lang = line.untranslated ? JAPANESE : script === "zh-TW" ? "zh-Hant" : CHINESE;
  return [
    h("p.source", { lang: JAPANESE }, marked(line.source, sources)),
    h(
      "div.target",
      h(line.final ? "p" : "p.draft", { lang }, marked(line.text, targets)),
      warningsOf(line).map(warning),
    ),
  ];
}

export function translateView({ signal }) {
  const input = h("textarea.paste", {
    lang: JAPANESE,
    value: recall("pasted", "sessionStorage") ?? "",
    placeholder: t("translate.placeholder"),
    "aria-label": t("translate.input"),
    oninput: keepInput,
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && !isComposing(event) && start(),
  });
  const glossary = setOptions(
    h("select", { onchange: () => remember("glossary", glossary.value) }),
    glossaryOptions([]),
  );
  const scripts = [
    ["zh", t("script.simplified")],
    ["zh-TW", t("script.traditional")],
  ];
  const script = setOptions(
    h("select", { onchange: () => remember("script", script.value) }),
    scripts,
    recall("script"),
  );
  const go = button("", () => (run?.isActive ? run.stop() : start()), {
    kind: "primary",
    title: "Ctrl+Enter",
  });
  const problems = h("div");
  const failure = h("div");
  const summary = h("span.muted");
  const results = h("section.card.pairs");
  const goOn = button(t("translate.goOn"), () => void run.start(), { kind: "quiet" });
  let rows = [];

  function keepInput() {
    remember("pasted", input.value, "sessionStorage");
  }

  function start() {
    if (!input.value.trim()) return input.focus();
    run?.stop();
    run = Paste.of(input.value.trimEnd(), glossary.value, script.value);
    run.onChange = changed;
    run.start();
  }

  function trySample() {
    input.value = SAMPLE;
    keepInput();
    start();
  }

  function drawAll() {
    rows = run?.lines.map((line) => h("div.pair", cells(line, run.script))) ?? [];
    const actions = h("div.actions", goOn, button(t("copy"), copyResult, { kind: "quiet", symbol: "copy" }));
    const sample = button(t("translate.sample"), trySample);
    fill(
      results,
      run
        ? [h("header", summary, actions), rows]
        : emptyState("translate", t("translate.empty"), t("translate.empty.text"), sample),
    );
  }

  function changed(index) {
    if (signal.aborted) return;
    if (index === undefined) drawAll();
    else fill(rows[index], cells(run.lines[index], run.script));
    const label = run?.isActive ? t("translate.stop") : t("translate.start");
    if (go.textContent !== label) go.textContent = label;
    if (!run) return;
    results.dataset.state = run.state;
    goOn.hidden = run.isActive || run.state === "done";
    summary.textContent = joined(
      run.state === "done"
        ? t("translate.done", { count: run.finished - run.untranslated })
        : t(`translate.${run.state}`, { done: run.finished, count: run.lines.length }),
      run.untranslated && t("count.untranslated", { count: run.untranslated }),
      run.doubtful && t("count.doubtful", { count: run.doubtful }),
    );
    fill(failure, run.error && problem(run.error));
  }

  shownIn(problems, async () => {
    if (canOnlyTranslate()) return;
    const { data } = await api("GET", "v1/glossaries", { signal });
    setOptions(glossary, glossaryOptions(data), recall("glossary"));
  })();
  if (run) run.onChange = changed;
  changed();
  const options = h("div.toolbar", field(t("glossary"), glossary), field(t("script"), script), h("span.spacer"), go);
  const composer = h("section.card.composer", input, options);
  return h("div.page", h("h1.unseen", t("nav.translate")), composer, problems, failure, results);
}
