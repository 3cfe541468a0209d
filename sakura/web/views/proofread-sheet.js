// A job's lines on screen, and the corrections to them.

import { api } from "../shared/api.js";
import { button } from "../shared/controls.js";
import { notify, report } from "../shared/notices.js";
import { recall, remember } from "../shared/storage.js";
import { VirtualList } from "../shared/virtual-list.js";
import { t } from "../shared/words.js";
import { Drafts } from "./proofread-drafts.js";
import { Pages } from "./proofread-pages.js";
import { SegmentRow } from "./proofread-row.js";

export class Sheet {
  search = "";
  #filtered = false;
  #pages;
  #list;
  #path;
  #options;
  #placeName;
  #fetches = new AbortController();
  #saving = new Map();

  /** `onChange` hears of a new total or draft, `onError` of a page that did not come, and `onUnfilter` of `goTo`. */
  constructor(jobId, options) {
    const { signal } = (this.#options = options);
    this.#path = `v1/jobs/${jobId}/segments`;
    this.#placeName = `place.${jobId}`;
    this.drafts = new Drafts(jobId);
    this.#list = new VirtualList({
      label: t("proofread.lines"),
      estimate: 60,
      signal,
      createRow: () => new SegmentRow(this),
      onRange: (first, last, top) => {
        this.#pages.want(first, last);
        if (!this.#filtered) remember(this.#placeName, top || null);
      },
    });
    this.element = this.#list.element;
    signal.addEventListener("abort", () => this.#fetches.abort());
  }

  get total() {
    return this.#pages.total;
  }

  at(position) {
    return this.#pages.at(position);
  }

  /** `filter` is the query of the segments route. With none, the sheet opens where the user left off. */
  setFilter(filter) {
    this.#fetches.abort();
    this.#fetches = new AbortController();
    this.#filtered = Object.keys(filter).length > 0;
    this.search = filter.search ?? "";
    this.#pages = new Pages({
      path: this.#path,
      filter,
      signal: this.#fetches.signal,
      isHeld: () => this.#filtered && document.activeElement.matches(".segment *"),
      onError: this.#options.onError,
      onChange: () => {
        this.#list.update(this.total ?? 0);
        this.#options.onChange();
      },
    });
    this.#list.update(0);
    this.#list.scrollTo(this.#filtered ? 0 : (recall(this.#placeName) ?? 0));
    this.#pages.fetch();
  }

  /** Fetch what is missing, and with `changed` all that is in sight. */
  refresh(changed) {
    if (changed) this.#pages.outdate();
    else this.#pages.fetch();
  }

  /** Show a line among its neighbours. */
  goTo(index) {
    if (this.#filtered) {
      this.#options.onUnfilter();
      this.setFilter({});
    }
    this.#list.scrollTo(index);
  }

  focus(position) {
    if (!this.#list.row(position) && position >= 0 && position < this.total) this.#list.scrollTo(position);
    this.#list.row(position)?.focus();
  }

  setDraft(segment, text) {
    const unchanged = text === (segment.text ?? "") && !this.#saving.has(segment.index);
    this.drafts.set(segment.index, unchanged ? undefined : text);
    this.#options.onChange();
  }

  /** Save a line's draft, if it has one. The draft goes only once the server has that very text. */
  save(index) {
    if (!this.#saving.has(index))
      this.#saving.set(
        index,
        this.#send(index).finally(() => this.#saving.delete(index)),
      );
    return this.#saving.get(index);
  }

  async saveAll() {
    await Promise.all(this.drafts.indexes.map((index) => this.save(index)));
  }

  async #send(index) {
    try {
      for (let text; (text = this.drafts.get(index)) !== undefined;) {
        const segment = await this.#edit(index, text);
        if (this.drafts.get(index) === text) this.drafts.set(index, undefined);
        this.#pages.put(segment);
      }
    } catch (error) {
      report(error, t("segment.notSaved"));
    }
  }

  #edit(index, text) {
    return api("PUT", `${this.#path}/${index}/edit`, { json: { text } });
  }

  async unedit({ index, edit }) {
    this.#pages.put(await api("DELETE", `${this.#path}/${index}/edit`));
    notify(
      t("segment.unedited"),
      button(t("undo"), async () => this.#pages.put(await this.#edit(index, edit))),
    );
  }

  async retranslate(index) {
    this.#pages.put(await api("POST", `${this.#path}/${index}/retranslate`));
  }
}
