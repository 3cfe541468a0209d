// A project's files, a page at a time: a game has thousands.

import { api } from "../../shared/api.js";
import { button } from "../../shared/controls.js";
import { h, onTyped } from "../../shared/dom.js";
import { t } from "../../shared/words.js";
import { JobCard } from "../library-job.js";

const PAGE = 20;

export function fileList(projectId, refresh, signal) {
  const cards = new Map();
  const list = h("div.stack");
  const nothing = h("p.muted.centred", { hidden: true });
  const search = h("input.grow", { type: "search", placeholder: t("files.search"), "aria-label": t("files.search") });
  const range = h("span.muted.small");
  const previous = button(t("files.previous"), () => turnTo(offset - PAGE));
  const next = button(t("files.next"), () => turnTo(offset + PAGE));
  const pager = h("div.toolbar", { hidden: true }, search, range, previous, next);
  let offset = 0;

  function turnTo(wanted) {
    offset = Math.max(0, wanted);
    return refresh();
  }

  /** Cards stay where they are, so that an open menu or the focus survives. */
  function showCards(jobs, surroundings) {
    for (const [id, card] of cards) {
      if (!jobs.some((job) => job.id === id) && cards.delete(id)) card.element.remove();
    }
    jobs.forEach((job, place) => {
      if (!cards.has(job.id)) cards.set(job.id, new JobCard(refresh));
      const card = cards.get(job.id);
      card.show(job, surroundings);
      if (list.children[place] !== card.element) list.insertBefore(card.element, list.children[place] ?? null);
    });
  }

  /** `surroundings` is the project, and all the projects and glossaries. Gives the server's answer. */
  async function load(surroundings) {
    const query = { project: projectId, search: search.value, offset, limit: PAGE };
    const listing = await api("GET", "v1/jobs", { query, signal });
    const { data, total } = listing;
    if (!data.length && query.offset) {
      offset = Math.max(0, PAGE * Math.ceil(total / PAGE - 1));
      return load(surroundings);
    }
    showCards(data, surroundings);
    nothing.hidden = total > 0;
    nothing.textContent = t(query.search ? "files.noMatch" : "library.empty");
    pager.hidden = surroundings.project.jobs <= PAGE && !query.search;
    range.textContent = total
      ? t("files.range", { first: query.offset + 1, last: query.offset + data.length, total })
      : "";
    previous.disabled = query.offset === 0;
    next.disabled = query.offset + PAGE >= total;
    return listing;
  }

  onTyped(search, () => turnTo(0));
  return { element: [pager, nothing, list], load };
}
