// The address to paste into each client tool.

import { hasKey } from "../shared/api.js";
import { copy, iconButton } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { listed, sentences, t } from "../shared/words.js";

export function clientAddresses() {
  const base = new URL(".", location.href);
  const root = base.origin + base.pathname.slice(0, -1);
  const tools = [
    [listed("LunaTranslator", "GalTransl", "AiNiee", "LinguaGacha", t("clients.autoNovel")), ""],
    [listed("manga-image-translator", "BallonsTranslator", t("clients.openai")), "/v1"],
    [listed("SakuraTranslator (XUnity)", "RPGMaker_LLaMA_Translator"), "/v1/chat/completions"],
    [listed("XUnity.AutoTranslator (CustomTranslate)", "DeepLX"), "/translate"],
    ["Sugoi", "/"],
  ];
  const row = ([names, path]) =>
    h(
      "li",
      h("div", names),
      h("code", root + path),
      iconButton("copy", `${t("copy")} ${root}${path}`, () => copy(root + path)),
    );
  return h(
    "section.card.padded",
    h("header", h("h2", t("clients.title"))),
    h("p.muted", sentences(t("clients.text"), hasKey() ? t("clients.key") : t("clients.noKey"))),
    h("ul.rows.addresses", tools.map(row)),
  );
}
