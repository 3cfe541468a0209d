// The segments that pass a filter, fetched a page at a time as they come into sight.

import { api } from "../shared/api.js";

const PAGE = 100;
const KEPT_PAGES = 30;

export class Pages {
  /** Null until the first page has come. */
  total = null;
  #pages = new Map();
  #wanted = [0];
  #version = 0;
  #edits = 0;
  #fetching = false;
  #options;

  /** While `isHeld()`, what is fetched stays as it is, so that rows do not move from under the user's hands. */
  constructor(options) {
    this.#options = options;
  }

  at(position) {
    return this.#pages.get(Math.floor(position / PAGE))?.segments[position % PAGE];
  }

  want(first, last) {
    const [from, to] = [first, last].map((position) => Math.floor(position / PAGE));
    this.#wanted = Array.from({ length: to - from + 1 }, (_, step) => from + step);
    this.fetch();
  }

  /** The job has changed. What is on screen stays there until its newer version arrives. */
  outdate() {
    this.#version += 1;
    this.fetch();
  }

  /** Take in a segment that the server has just changed for us. */
  put(segment) {
    this.#edits += 1;
    for (const { segments } of this.#pages.values()) {
      const place = segments.findIndex(({ index }) => index === segment.index);
      if (place >= 0) segments[place] = segment;
    }
    this.#options.onChange();
  }

  /** One request at a time, so that dragging the scroll bar asks only for where it has got to. */
  async fetch() {
    if (this.#fetching) return;
    this.#fetching = true;
    try {
      for (let number; (number = this.#wanted.find((page) => this.#lacks(page))) !== undefined;)
        await this.#load(number);
    } catch (error) {
      this.#options.onError(error);
    } finally {
      this.#fetching = false;
    }
  }

  #lacks(number) {
    const page = this.#pages.get(number);
    return !page || (page.version !== this.#version && !this.#options.isHeld());
  }

  async #load(number) {
    const { path, filter, signal, isHeld, onChange } = this.#options;
    const [version, edits] = [this.#version, this.#edits];
    const { total, data } = await api("GET", path, {
      query: { ...filter, offset: number * PAGE, limit: PAGE },
      signal,
    });
    // An answer that set out before an edit would put the old text back.
    if (edits !== this.#edits || (isHeld() && this.#pages.has(number))) return;
    this.#pages.delete(number);
    this.#pages.set(number, { segments: data, version });
    const spare = [...this.#pages.keys()].find((page) => !this.#wanted.includes(page));
    if (this.#pages.size > KEPT_PAGES) this.#pages.delete(spare);
    if (!isHeld() || this.total === null) this.total = total;
    onChange();
  }
}
