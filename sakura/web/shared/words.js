// The page's words, in the chosen language.

import { api } from "./api.js";

const TAGS = { en: "en", zh: "zh-Hans" };

export let language = "en";
let words = {};
let numbers;

export async function loadWords(wanted) {
  words = await api("GET", `web/words/${wanted}.json`);
  language = wanted;
  numbers = new Intl.NumberFormat(TAGS[wanted], { maximumFractionDigits: 1 });
  document.documentElement.lang = TAGS[wanted];
}

export const isWorded = (key) => Object.hasOwn(words, key);

/** The names that have words under a prefix, such as the kinds of "warning". */
export function wordedUnder(prefix) {
  return Object.keys(words).flatMap((key) => (key.startsWith(`${prefix}.`) ? [key.slice(prefix.length + 1)] : []));
}

/** The words for `key`, with each `{name}` filled in. Of "one|many", `values.count` chooses. */
export function t(key, values = {}) {
  const [one, many = one] = (words[key] ?? key).split("|");
  return (values.count === 1 ? one : many).replace(/\{(\w+)\}/g, (_, name) =>
    typeof values[name] === "number" ? number(values[name]) : values[name],
  );
}

export const number = (value) => numbers.format(value);

export function size(bytes) {
  return bytes >= 2 ** 30 ? `${number(bytes / 2 ** 30)} GB` : `${number(bytes / 2 ** 20)} MB`;
}

export function timeLeft(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 60) return t("time.seconds");
  if (minutes < 60) return t("time.minutes", { minutes });
  return t("time.hours", { hours: Math.floor(minutes / 60), minutes: minutes % 60 });
}

export function dateTime(seconds) {
  return new Date(1000 * seconds).toLocaleString(TAGS[language], { dateStyle: "medium", timeStyle: "short" });
}

/** Chinese has no space between sentences. */
export const sentences = (...parts) => parts.filter(Boolean).join(language === "zh" ? "" : " ");

export const listed = (...items) => items.join(language === "zh" ? "、" : ", ");

export const joined = (...parts) => parts.filter(Boolean).join(" · ");
