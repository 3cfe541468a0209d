// The lines of a job or a project on screen, and what can be done to each.

import { notify } from "../shared/notices.js";
import { recall, remember } from "../shared/storage.js";
import { VirtualList } from "../shared/virtual-list.js";
import { t } from "../shared/words.js";
import { undoButton } from "./proofread/changes.js";
import { changeLine, corrections, keyOf, type } from "./proofread/corrections.js";
import { Pages } from "./proofread-pages.js";
import { SegmentRow } from "./proofread-row.js";

export class Sheet {
  search = "";
  #pages;
  #list;
  #scope;
  #options;
  #placeName;
  #fetches = new AbortController();
  #focusDue = null;

  /** `onChange` hears of a new total, `onError` of a page that did not come, and `onUnfilter` of `goTo`. */
  constructor(scope, options) {
    const { signal } = (this.#options = options);
    this.#scope = scope;
    this.#placeName = `place.${scope.id}`;
    this.#list = new VirtualList({
      label: t("proofread.lines"),
      estimate: 60,
      signal,
      createRow: () => new SegmentRow(this),
      positionOf: (row) => this.#pages.positionOf(row.id),
      onRange: (first, last, top) => {
        this.#pages.want(first, last);
        if (!this.#pages.filtered) remember(this.#placeName, top || null);
      },
    });
    this.element = this.#list.element;
    signal.addEventListener("abort", () => this.#fetches.abort());
    corrections.addEventListener("segment", ({ detail }) => this.#pages.put(detail), { signal });
    corrections.addEventListener("change", () => this.#draw(), { signal });
    // The focus is not to jump away from what the user has turned to while the line was being fetched.
    for (const name of ["focusin", "pointerdown"]) addEventListener(name, () => (this.#focusDue = null), { signal });
  }

  get total() {
    return this.#pages.total;
  }

  get outdated() {
    return this.#pages.outdated;
  }

  at(position) {
    return this.#pages.at(position);
  }

  /** Among a project's lines, the name of the file that starts at a position. */
  fileStartingAt(position) {
    const { job, file } = this.at(position) ?? {};
    return job !== this.#scope.id && job !== this.at(position - 1)?.job && file;
  }

  /** `filter` is the query of the segments route. With none, the sheet opens where the user left off. */
  setFilter(filter) {
    this.#fetches.abort();
    this.#fetches = new AbortController();
    this.#focusDue = null;
    this.search = filter.search ?? "";
    this.#pages = new Pages({
      path: this.#scope.path,
      filter,
      signal: this.#fetches.signal,
      isHeld: () => Boolean(this.#list.focused),
      onError: this.#options.onError,
      onLost: () => this.setFilter(filter),
      onChange: () => this.#draw(),
    });
    this.#list.update(0);
    this.#list.scrollTo(this.#pages.filtered ? 0 : (recall(this.#placeName) ?? 0));
    this.#pages.fetch();
  }

  /** Fetch what is missing, and what has changed. */
  refresh() {
    return this.#pages.check();
  }

  /** Show a line among its neighbours, and give it the focus. */
  goTo({ job = this.#scope.id, index }) {
    if (job !== this.#scope.id) return void (location.hash = `#/proofread/${job}?line=${index + 1}`);
    if (this.#pages.filtered) {
      this.#options.onUnfilter();
      this.setFilter({});
    }
    this.#list.scrollTo(index);
    this.#focusDue = { position: index, preventScroll: true };
    this.#draw();
  }

  focus(position) {
    if (position < 0 || position >= this.total) return;
    if (!this.#list.row(position)) this.#list.scrollTo(position);
    // Until the line has come, what is typed for it must not land in the one before.
    if (!this.at(position)) this.element.focus({ preventScroll: true });
    this.#focusDue = { position };
    this.#draw();
  }

  #draw() {
    this.#list.update(this.total ?? 0);
    const due = this.#focusDue;
    const position = due && Math.min(due.position, this.total - 1);
    if (this.at(position) && this.#list.row(position)) {
      this.#focusDue = null;
      this.#list.row(position).focus({ preventScroll: due.preventScroll });
    }
    this.#options.onChange();
  }

  /** Make a text that the user has chosen a line's correction. */
  correct(segment, text) {
    type(segment, text);
    return corrections.save(keyOf(segment));
  }

  /** A correction that is being typed is saved first, since the mark is for the text that the user sees. */
  async review(segment, reviewed) {
    await corrections.save(keyOf(segment));
    if (corrections.drafts.get(keyOf(segment))) return;
    const { revision } = this.at(this.#pages.positionOf(segment.id)) ?? segment;
    await changeLine(segment, "PUT", "review", { json: { reviewed, revision } });
  }

  async unedit(segment) {
    const { change } = await changeLine(segment, "DELETE", "edit", { query: { revision: segment.revision } });
    notify(
      t("segment.unedited"),
      undoButton(change, () => this.refresh()),
    );
  }

  retranslate(segment) {
    return changeLine(segment, "POST", "retranslate");
  }
}
