// Buttons, menus and fields.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { notify, reported } from "./notices.js";
import { remember } from "./storage.js";
import { language, loadWords, t } from "./words.js";

/** Run `act` for a control, which ignores further presses meanwhile. It is not disabled, as that would drop the focus. */
export async function whileBusy(control, act) {
  if (control.hasAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", "true");
  await reported(act)();
  control.removeAttribute("aria-busy");
}

// A double click is one action. Its second click would land on whatever the first has put there, such as "Resume".
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button, summary, a")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.matches("button")) event.preventDefault();
});

/** `kind` is "primary", "quiet" or "danger"; `symbol` names an icon; the rest are attributes. */
export function button(label, act, { kind = "", symbol, ...attributes } = {}) {
  const onclick = () => whileBusy(control, act);
  const control = h(`button.button.${kind}`, { type: "button", onclick, ...attributes }, symbol && icon(symbol), label);
  return control;
}

export function iconButton(symbol, label, act) {
  const onclick = () => whileBusy(control, act);
  const control = h("button.icon-button", { type: "button", title: label, "aria-label": label, onclick }, icon(symbol));
  return control;
}

/** A button that opens a list of `[label, act]`, which `items` gives at that moment. With no `symbol`, it is "…". */
export function menu(label, items, symbol) {
  const opener = symbol
    ? h("summary.button", icon(symbol), label)
    : h("summary.icon-button", { title: label, "aria-label": label }, icon("more"));
  const list = h("div.menu-items");
  const close = () => {
    element.open = false;
    opener.focus();
  };
  const item = ([text, act]) => h("button", { type: "button", onclick: () => (close(), whileBusy(opener, act)) }, text);
  opener.addEventListener("click", () => fill(list, items().filter(Boolean).map(item)));
  const onkeydown = (event) => event.key === "Escape" && close();
  const ontoggle = () => element.open && list.scrollIntoView({ block: "nearest" });
  const element = h("details.menu", { onkeydown, ontoggle }, opener, list);
  return element;
}

for (const type of ["pointerdown", "keyup"]) {
  addEventListener(type, ({ target }) => {
    for (const open of document.querySelectorAll(".menu[open]")) open.open = open.contains(target);
  });
}

/** Offers the other language, in that language. `onSwitched` shows the page in it. */
export function languageButton(onSwitched, attributes) {
  const [other, name, lang] = language === "zh" ? ["en", "English", "en"] : ["zh", "中文", "zh-Hans"];
  const act = async () => {
    await loadWords(other);
    remember("language", other);
    await onSwitched();
  };
  return button(name, act, { kind: "quiet", lang, ...attributes });
}

export const field = (label, control) => h("label.field", h("span", label), control);

export const checkbox = (attributes) => h("input", { type: "checkbox", ...attributes });

export const checkField = (label, box) => h("label.check", box, h("span", label));

/** Give a select its `[value, label]` options, unless it has just those, and choose `value` if it is among them. */
export function setOptions(select, options, value = select.value) {
  const present = [...select.options].map((option) => [option.value, option.textContent]);
  if (JSON.stringify(present) !== JSON.stringify(options)) {
    fill(
      select,
      options.map(([value, label]) => h("option", { value }, label)),
    );
  }
  const chosen = options.some(([known]) => known === value) ? value : options[0]?.[0];
  if (select.value !== chosen) select.value = chosen;
  return select;
}

export function glossaryOptions(glossaries) {
  return [["", t("glossary.none")], ...glossaries.map(({ id, name }) => [id, name])];
}

export function encodingSelect() {
  const named = Object.entries({
    "utf-8": "UTF-8",
    cp932: "Shift-JIS",
    gb18030: "GBK",
    big5: "Big5",
    "euc-jp": "EUC-JP",
  });
  return setOptions(h("select"), [["", t("encoding.detect")], ...named]);
}

export function emptyState(symbol, title, text, action) {
  return h("div.empty", icon(symbol), h("h2", title), h("p", text), action);
}

export async function copy(text, notice = t("copied")) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    // Over plain HTTP from another machine, there is only the older way.
    const put = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", put, { once: true });
    document.execCommand("copy");
  }
  notify(notice);
}
