// Calls to the server. Paths are relative, so the page also works under a proxy's prefix.

import { h } from "./dom.js";
import { recall, remember } from "./storage.js";

export class ApiError extends Error {
  /**
   * `code` is the server's, or "offline" when no answer came. `message` is the server's own, in the page's language.
   * `details` is the rest of what it said, such as a bad file's `reason`.
   */
  constructor(code, message = "", details = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

// A tab's own key counts only if nobody has signed out since, even in another tab while this one slept.
const isSignedOut = () => recall("signedOut", "sessionStorage") !== recall("signedOut");

let key = (isSignedOut() ? null : recall("key", "sessionStorage")) ?? recall("key");
let askForKey;
let asking = null;

export const hasKey = () => key !== null;

/** `ask` resolves once it has set a key that the server takes. */
export function askForKeyWith(ask) {
  askForKey = ask;
}

export function setKey(value, lasting = false) {
  key = value;
  remember("key", value, "sessionStorage");
  remember("key", lasting ? value : null);
  remember("signedOut", recall("signedOut"), "sessionStorage");
}

export function signOut() {
  setKey(null);
  remember("signedOut", Date.now());
  location.reload();
}

addEventListener("storage", (event) => event.key === "sakura.signedOut" && location.reload());

export async function accepts(candidate) {
  const response = await send("GET", "v1/glossaries", {}, candidate);
  return response.status !== 401;
}

/** A failure to reach the server, or to read its answer to the end, as our own error. */
function lost(error) {
  throw error.name === "AbortError" ? error : new ApiError("offline");
}

function send(method, path, { json, form, query, signal }, secret) {
  const headers = { "X-Sakura-Client": "page", "Accept-Language": document.documentElement.lang };
  // A header holds bytes, and the server reads them as UTF-8.
  if (secret) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(secret))}`;
  const author = recall("author");
  if (author) headers["Sakura-Author"] = encodeURIComponent(author);
  let body;
  if (json) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(json);
  } else if (form) {
    body = new FormData();
    for (const [name, value] of Object.entries(form)) body.append(name, value);
  }
  const url = query ? `${path}?${new URLSearchParams(query)}` : path;
  return fetch(url, { method, headers, body, signal, cache: "no-store" }).catch(lost);
}

/** A successful response. A request that lacks credentials waits for the user to give them, and is sent again. */
export async function request(method, path, options = {}) {
  for (;;) {
    const used = key;
    const response = await send(method, path, options, used);
    if (response.ok) return response;
    if (response.status !== 401) {
      const { error, ...rest } = await response.json().catch(() => ({}));
      // An error that is not in the server's own form is a proxy's.
      throw error?.message
        ? new ApiError(error.code, error.message, { ...rest, ...error })
        : new ApiError(response.status === 413 ? "request_entity_too_large" : "offline");
    }
    if (used === key) await (asking ??= askForKey().finally(() => (asking = null)));
  }
}

/** The JSON of an answer. `options` may have `json`, `form`, `query` and `signal`. */
export async function api(method, path, options) {
  const response = await request(method, path, options);
  return response.status === 204 ? null : response.json().catch(lost);
}

/** The events of a stream. One that ends early, or with an error, throws. */
export async function* events(path, options) {
  const response = await request("POST", path, options);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  let complete = false;
  for (;;) {
    const { value, done } = await reader.read().catch(lost);
    if (done) break;
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    for (const line of lines.filter((line) => line.startsWith("data: "))) {
      complete = line === "data: [DONE]";
      if (complete) break;
      const event = JSON.parse(line.slice("data: ".length));
      if (event.error) throw new ApiError(event.error.code, event.error.message);
      yield event;
    }
  }
  if (!complete) throw new ApiError("offline");
}

/** Save an answer as a file. A plain link would not carry the key. */
export async function download(path, query) {
  const response = await request("GET", path, { query });
  const url = URL.createObjectURL(await response.blob().catch(lost));
  h("a", { href: url, download: fileName(response.headers.get("Content-Disposition")) }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

function fileName(disposition) {
  const encoded = /filename\*=UTF-8''([^;]+)$/.exec(disposition);
  return encoded ? decodeURIComponent(encoded[1]) : /filename="?(.*?)"?$/.exec(disposition)[1];
}

/** Run `work` now, and again `seconds` after each run, while the tab is visible. Returns a way to run it at once. */
export function poll(work, seconds, signal) {
  let timer;
  let latest = Promise.resolve();
  const step = async () => {
    clearTimeout(timer);
    if (signal?.aborted) return;
    try {
      await work();
    } finally {
      timer = setTimeout(() => document.hidden || run(), 1000 * seconds);
    }
  };
  // One run at a time, or an older answer could arrive last.
  const run = () => (latest = latest.then(step, step));
  document.addEventListener("visibilitychange", () => document.hidden || run(), { signal });
  run();
  return run;
}
