// The shell: the header, the banner that says what keeps the page from working, and the choice of view.

import { askForKeyWith, hasKey, signOut } from "./shared/api.js";
import { changeAuthor } from "./shared/author.js";
import { iconButton, languageButton } from "./shared/controls.js";
import { fill, h, redrawn } from "./shared/dom.js";
import { adoptDrafts } from "./shared/drafts.js";
import { icon } from "./shared/icons.js";
import { askForKey } from "./shared/login.js";
import { problem } from "./shared/notices.js";
import { recall, remember } from "./shared/storage.js";
import { canOnlyTranslate, onStatus, refreshStatus, status, watchStatus } from "./shared/status.js";
import { loadWords, t } from "./shared/words.js";
import { corrections } from "./views/proofread/corrections.js";
import { termChanges } from "./views/glossaries/changes.js";
import { glossariesView } from "./views/glossaries.js";
import { libraryView } from "./views/library.js";
import { modelView } from "./views/model.js";
import { proofreadView } from "./views/proofread.js";
import { restorePaste, translateView } from "./views/translate.js";

// A view is a function from `{id, query, signal}` to its element. The signal aborts when the user leaves it.
const VIEWS = {
  translate: translateView,
  library: libraryView,
  proofread: proofreadView,
  glossaries: glossariesView,
  model: modelView,
};

const main = document.getElementById("view");
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const brand = h("span.brand", h("img", { src: "web/icon.svg", alt: "" }), h("span", "Sakura"));
let visit = new AbortController();

function applyTheme() {
  document.documentElement.dataset.theme = recall("theme") ?? (systemIsDark.matches ? "dark" : "light");
}

function switchTheme() {
  const dark = document.documentElement.dataset.theme !== "dark";
  remember("theme", dark === systemIsDark.matches ? null : dark ? "dark" : "light");
  applyTheme();
}

async function showInOtherLanguage() {
  fill(document.getElementById("notices"));
  await refreshStatus();
  show();
  document.getElementById("language").focus();
}

function header(current, signal) {
  const link = (name) =>
    h("a", { href: `#/${name}`, "aria-current": name === current && "page" }, icon(name), t(`nav.${name}`));
  const engine = h("a.engine-state", { href: "#/model" });
  const leave = iconButton("leave", t("login.leave"), signOut);
  onStatus(() => {
    const state = status.error ? "offline" : (status.library?.engine.state ?? "unknown");
    engine.dataset.state = state;
    engine.textContent = t(`engine.${state}`);
    engine.hidden = canOnlyTranslate();
    leave.hidden = !hasKey();
  }, signal);
  return [
    brand,
    h("nav", { "aria-label": t("nav.label") }, (canOnlyTranslate() ? ["translate"] : Object.keys(VIEWS)).map(link)),
    h(
      "div.header-tools",
      engine,
      languageButton(showInOtherLanguage, { id: "language" }),
      iconButton("person", t("author.title"), changeAuthor),
      iconButton("theme", t("nav.theme"), switchTheme),
      leave,
    ),
  ];
}

function watchBanner(current, signal) {
  const draw = redrawn(document.getElementById("banner"), ({ error, state }) => {
    if (canOnlyTranslate()) return null;
    if (error) return problem(status.error);
    if (!state || state === "ready" || current === "model") return null;
    return h("div.callout", h("p", t(`banner.${state}`)), h("a.button", { href: "#/model" }, t("banner.open")));
  });
  onStatus(() => draw({ error: status.error?.code, state: status.library?.engine.state }), signal);
}

function show() {
  const [path, query] = location.hash.split("?");
  let [, name, id] = path.split("/");
  if (!Object.hasOwn(VIEWS, name) || canOnlyTranslate()) {
    name = ["none", "downloading", "failed"].includes(status.library?.engine.state) ? "model" : "translate";
    history.replaceState(null, "", `#/${name}`);
  }
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  document.title = `${t(`nav.${name}`)} · Sakura`;
  fill(document.getElementById("header"), header(name, signal));
  watchBanner(name, signal);
  fill(main, VIEWS[name]({ id: /^\w+$/.test(id ?? "") ? id : null, query: new URLSearchParams(query), signal }));
  main.scrollTop = 0;
  main.focus({ preventScroll: true });
}

// A file that is dropped beside its target would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

applyTheme();
systemIsDark.addEventListener("change", applyTheme);
await loadWords(recall("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en"));
fill(main);
askForKeyWith(askForKey);
await Promise.all([watchStatus(), adoptDrafts()]);
restorePaste();
corrections.resume();
termChanges.resume();
addEventListener("hashchange", show);
show();
