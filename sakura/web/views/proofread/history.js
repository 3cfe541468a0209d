// Every text that a line has had.

import { api } from "../../shared/api.js";
import { button } from "../../shared/controls.js";
import { dialog } from "../../shared/dialog.js";
import { CHINESE, h, JAPANESE } from "../../shared/dom.js";
import { dateTime, joined, t } from "../../shared/words.js";
import { pathOf } from "./corrections.js";

/** `restore(text)` makes an earlier text the line's correction. */
export async function showHistory(segment, restore) {
  const { data } = await api("GET", `${pathOf(segment)}/history`);
  const present = data.findIndex(({ text }) => text === segment.text);

  function row({ text, source, origin, author, time }, place, close) {
    const act = () => {
      close();
      return restore(text);
    };
    return h(
      "div.entry",
      h(
        "div",
        h("p", h("strong", t(`origin.${origin}`)), h("small", joined(author, time && dateTime(time)))),
        source && source !== segment.source && h("p.sample", { lang: JAPANESE }, source),
        text === null ? h("p.muted", t("history.takenBack")) : h("p", { lang: CHINESE }, text),
      ),
      place === present && h("span.chip.done", t("history.present")),
      text !== null && text !== segment.text && button(t("history.restore"), act),
    );
  }

  const body = (close) => [
    h("p.source", { lang: JAPANESE }, segment.source),
    h(
      "div.choices",
      data.length ? data.map((entry, place) => row(entry, place, close)) : h("p.muted", t("history.none")),
    ),
  ];
  await dialog({ title: t("history.title", { line: String(segment.index + 1) }), body, wide: true });
}
