// Translate: paste Japanese, and read the Chinese beside it as it arrives.

import { api, events } from "../shared/api.js";
import { button, copy, emptyState, field, glossaryOptions, setOptions } from "../shared/controls.js";
import { CHINESE, fill, h, isComposing, JAPANESE, marked } from "../shared/dom.js";
import { problem, shownIn, warning } from "../shared/notices.js";
import { recall, remember } from "../shared/storage.js";
import { joined, t } from "../shared/words.js";

const SAMPLE = [
  "駅を出ると、桜の花びらが風に舞っていた。",
  "「遅いよ。もう三十分も待ったんだから」",
  "彼女はそう言って、少しだけ笑った。",
].join("\n");

// These outlive the view, so that a translation goes on while the user looks at another.
let typed = "";
let run = null;
let view = null;

/** One text's translation. Its `state` is "running", "done", "stopped" or "failed". */
class Run {
  state = "running";
  error = null;
  finished = 0;
  doubtful = 0;
  #stop = new AbortController();

  constructor(text, script) {
    this.lines = text.split("\n").map((source) => ({ source, text: "", terms: [], warnings: [], final: false }));
    this.script = script;
  }

  stop() {
    this.#stop.abort();
  }

  async translate(glossaryId, onChange) {
    const { signal } = this.#stop;
    try {
      const terms = glossaryId ? (await api("GET", `v1/glossaries/${glossaryId}`, { signal })).terms : [];
      const json = {
        text: this.lines.map((line) => line.source).join("\n"),
        glossary: terms.filter((term) => term.target),
        target_lang: this.script,
        stream: true,
      };
      for await (const event of events("v1/translate", { json, signal })) {
        if (event.type === "draft") this.lines[event.index].text += event.text;
        else if (event.type === "line") this.#finish(event);
        onChange(event.index);
      }
      this.state = "done";
    } catch (error) {
      this.state = signal.aborted ? "stopped" : "failed";
      this.error = signal.aborted ? null : error;
    }
    onChange();
  }

  #finish(line) {
    this.lines[line.index] = { ...line, final: true };
    this.finished += 1;
    this.doubtful += line.warnings.length > 0;
  }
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
    h("div.target", h(line.final ? "p" : "p.draft", { lang }, marked(line.text, targets)), line.warnings.map(warning)),
  ];
}

export function translateView({ signal }) {
  const input = h("textarea.paste", {
    lang: JAPANESE,
    value: typed,
    placeholder: t("translate.placeholder"),
    "aria-label": t("translate.input"),
    oninput: () => (typed = input.value),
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
  const go = button("", () => (run?.state === "running" ? run.stop() : start()), {
    kind: "primary",
    title: "Ctrl+Enter",
  });
  const problems = h("div");
  const failure = h("div");
  const summary = h("span.muted");
  const results = h("section.card.pairs");
  let rows = [];

  function start() {
    if (!input.value.trim()) return input.focus();
    run?.stop();
    const started = (run = new Run(input.value.trimEnd(), script.value));
    started.translate(glossary.value, (index) => started === run && view?.changed(index));
    drawAll();
  }

  function trySample() {
    typed = input.value = SAMPLE;
    start();
  }

  function drawAll() {
    rows = run?.lines.map((line) => h("div.pair", cells(line, run.script))) ?? [];
    const copyAll = () => copy(run.lines.map((line) => line.text).join("\n"));
    const sample = button(t("translate.sample"), trySample);
    fill(
      results,
      run
        ? [h("header", summary, button(t("copy"), copyAll, { kind: "quiet", symbol: "copy" })), rows]
        : emptyState("translate", t("translate.empty"), t("translate.empty.text"), sample),
    );
    changed();
  }

  function changed(index) {
    if (index !== undefined) fill(rows[index], cells(run.lines[index], run.script));
    const label = run?.state === "running" ? t("translate.stop") : t("translate.start");
    if (go.textContent !== label) go.textContent = label;
    if (!run) return;
    results.dataset.state = run.state;
    summary.textContent = joined(
      t(`translate.${run.state}`, { done: run.finished, count: run.lines.length }),
      run.doubtful && t("count.doubtful", { count: run.doubtful }),
    );
    fill(failure, run.error && problem(run.error));
  }

  shownIn(problems, async () => {
    const { data } = await api("GET", "v1/glossaries", { signal });
    setOptions(glossary, glossaryOptions(data), recall("glossary"));
  })();
  view = { changed };
  signal.addEventListener("abort", () => (view = null));
  drawAll();
  const options = h("div.toolbar", field(t("glossary"), glossary), field(t("script"), script), h("span.spacer"), go);
  const composer = h("section.card.composer", input, options);
  return h("div.page", h("h1.unseen", t("nav.translate")), composer, problems, failure, results);
}
