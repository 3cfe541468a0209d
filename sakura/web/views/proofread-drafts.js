// Corrections that are typed but not saved yet. The browser keeps them through a reload, and a server that is away.

import { recall, remember } from "../shared/storage.js";

export class Drafts {
  #name;

  constructor(jobId) {
    this.#name = `drafts.${jobId}`;
  }

  /** Read afresh each time, since another tab may have the same job open. */
  get #all() {
    return recall(this.#name) ?? {};
  }

  get indexes() {
    return Object.keys(this.#all).map(Number);
  }

  get(index) {
    return this.#all[index];
  }

  /** Undefined drops the draft. */
  set(index, text) {
    const drafts = { ...this.#all, [index]: text };
    if (text === undefined) delete drafts[index];
    remember(this.#name, Object.keys(drafts).length ? drafts : null);
  }

  clear() {
    remember(this.#name, null);
  }
}
