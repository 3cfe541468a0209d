// The translation of a pasted text. Like a job, it waits for a model or a server that is away, and then goes on.

import { api, events, request } from "../../shared/api.js";
import { language } from "../../shared/words.js";

const TEMPORARY = ["offline", "engine_unavailable", "server_busy", "cancelled"];
const RETRY_MILLISECONDS = 1000;
const CONTEXT_LINES = 10;
// An engine that goes down this often without finishing a line may be brought down by this very text.
const MOST_CRASHES = 4;

const isDoubtful = (line) => line.warnings.length > 0 && !line.untranslated;
const unfinished = (source) => ({ source, text: "", terms: [], warnings: [], final: false });

/** A line's warnings. Those that were worded in the other language are left with their kinds. */
export const warningsOf = ({ warnings, wordedIn }) =>
  wordedIn === language ? warnings : warnings.map(({ kind }) => ({ kind }));

export class Paste {
  /** "running", "waiting", "done", "stopped" or "failed". */
  state = "stopped";
  #failure = null;
  /** Hears of a line's index when that line changes, and of none when anything may have. */
  onChange = () => {};
  #stop = new AbortController();

  /** Takes what `toJSON` gives. */
  constructor({ lines, glossary, script }) {
    this.lines = lines;
    this.glossary = glossary;
    this.script = script;
    this.finished = lines.filter((line) => line.final).length;
    this.doubtful = lines.filter(isDoubtful).length;
    this.untranslated = lines.filter((line) => line.untranslated).length;
    if (this.finished === lines.length) this.state = "done";
  }

  static of(text, glossary, script) {
    return new Paste({ lines: text.split("\n").map(unfinished), glossary, script });
  }

  get isActive() {
    return this.state === "running" || this.state === "waiting";
  }

  /** Why it failed. The server cannot word that again, so it is dropped with the language that it is in. */
  get error() {
    return this.#failure?.wordedIn === language ? this.#failure.error : null;
  }

  toJSON() {
    const lines = this.lines.map((line) => (line.final ? line : unfinished(line.source)));
    return { lines, glossary: this.glossary, script: this.script, wasActive: this.isActive };
  }

  /** The finished lines as one text, and how many lines with words are missing from it. */
  result() {
    const worded = (line) => line.source.trim();
    const finished = [];
    let inGap = false;
    for (const line of this.lines) {
      if (worded(line)) inGap = !line.final;
      if (!inGap) finished.push(line.text);
    }
    const missing = this.lines.filter((line) => worded(line) && !line.final).length;
    return { text: finished.join("\n").trimEnd(), missing };
  }

  stop() {
    this.#stop.abort();
    if (this.isActive) this.#enter("stopped");
  }

  /** Translate the lines that are not finished. */
  async start() {
    const { signal } = (this.#stop = new AbortController());
    for (let crashes = 0; !signal.aborted;) {
      const before = this.finished;
      try {
        this.#enter("running");
        await this.#translate(signal);
        return this.#enter("done");
      } catch (error) {
        if (signal.aborted) return;
        crashes = this.finished > before ? 0 : crashes + (error.code === "engine_unavailable");
        if (!TEMPORARY.includes(error.code) || crashes > MOST_CRASHES) return this.#enter("failed", error);
        this.#enter("waiting");
        await this.#untilReady(signal);
      }
    }
  }

  /** A draft is unchecked, so none outlives its request. */
  #enter(state, error = null) {
    this.state = state;
    this.#failure = { error, wordedIn: language };
    this.lines = this.toJSON().lines;
    this.onChange();
  }

  /** Asks for itself, as the page stops looking at the server while its tab is hidden. */
  async #untilReady(signal) {
    do {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    } while (!signal.aborted && !(await request("GET", "health").catch(() => null)));
  }

  async #translate(signal) {
    const indexes = [...this.lines.keys()].filter((index) => !this.lines[index].final);
    if (!indexes.length) return;
    const earlier = this.lines.slice(0, indexes[0]).filter((line) => line.text && !line.untranslated);
    const terms = this.glossary ? (await api("GET", `v1/glossaries/${this.glossary}`, { signal })).terms : [];
    const json = {
      text: indexes.map((index) => this.lines[index].source),
      context: earlier.slice(-CONTEXT_LINES).map((line) => line.text),
      glossary: terms.filter((term) => term.target),
      target_lang: this.script,
      stream: true,
    };
    const wordedIn = language;
    for await (const event of events("v1/translate", { json, signal })) {
      const index = indexes[event.index];
      if (event.type === "draft") this.lines[index].text += event.text;
      else if (event.type === "line") this.#finish(index, event, wordedIn);
      else continue;
      this.onChange(index);
    }
  }

  #finish(index, { source, text, terms, warnings, untranslated }, wordedIn) {
    this.lines[index] = { source, text, terms, warnings, wordedIn, untranslated, final: true };
    this.finished += 1;
    this.doubtful += isDoubtful(this.lines[index]);
    this.untranslated += untranslated;
  }
}
