// The engine's speed over the last minute, and the faults that were mended, both read from /metrics.

import { poll, request } from "../shared/api.js";
import { h, redrawn, svg } from "../shared/dom.js";
import { shownIn } from "../shared/notices.js";
import { isWorded, joined, number, t } from "../shared/words.js";

const SECONDS = 60;
const [WIDTH, HEIGHT] = [600, 150];

// These outlive the view, so that the chart is not empty after a look at another.
let last = null;
let points = [];

/** Prometheus's text, as a map from each sample's name, with its labels, to its value. */
function parse(text) {
  const samples = text.matchAll(/^(sakura_\S+) (\S+)$/gm);
  return new Map([...samples].map(([, name, value]) => [name, Number(value)]));
}

function faultsOf(metrics) {
  const faults = {};
  for (const [name, count] of metrics) {
    const [, kind, outcome] = /^sakura_faults_total\{kind="(\w+)",outcome="(\w+)"/.exec(name) ?? [];
    if (kind && count) faults[kind] = { mended: 0, warned: 0, ...faults[kind], [outcome]: count };
  }
  return faults;
}

function faultTable(faults) {
  const rows = Object.entries(faults).map(([kind, { mended, warned }]) => {
    const name = isWorded(`warning.${kind}`) ? t(`warning.${kind}`) : kind;
    return h("tr", h("th", { scope: "row" }, name), h("td", number(mended)), h("td", number(warned)));
  });
  if (!rows.length) return h("p.muted", t("faults.none"));
  const head = h("tr", h("td"), h("th", t("faults.mended")), h("th", t("faults.warned")));
  return h("table.faults", h("thead", head), h("tbody", rows));
}

/** The first of 10, 20, 50, 100 and so on that holds `value`. */
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 10)));
  return power * [1, 2, 5, 10].find((step) => step * power >= value);
}

export function activity(signal) {
  const [speed, load, scale, faults, problems] = [
    h("strong.figure", "0"),
    h("span"),
    h("span.scale"),
    h("div"),
    h("div"),
  ];
  const [area, line] = [svg("polygon", { class: "area" }), svg("polyline", { class: "line" })];
  const grid = svg("path", { class: "grid", d: [0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y}H${WIDTH}`).join("") });
  const frame = {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": t("speed.chart"),
  };
  const drawFaults = redrawn(faults, faultTable);

  function drawChart(now) {
    const top = ceiling(Math.max(0, ...points.map(({ rate }) => rate)));
    const xs = points.map(({ at }) => WIDTH * (1 - (now - at) / SECONDS));
    const path = points.map(({ rate }, place) => `${xs[place]},${HEIGHT * (1 - rate / top)}`).join(" ");
    line.setAttribute("points", path);
    area.setAttribute("points", `${xs[0] ?? WIDTH},${HEIGHT} ${path} ${WIDTH},${HEIGHT}`);
    scale.textContent = number(top);
    speed.textContent = number(Math.round(points.at(-1)?.rate ?? 0));
  }

  async function sample() {
    const metrics = parse(await (await request("GET", "metrics", { signal })).text());
    const [tokens, at] = [metrics.get("sakura_generated_tokens_total"), performance.now() / 1000];
    if (last && tokens >= last.tokens) points.push({ at, rate: (tokens - last.tokens) / (at - last.at) });
    points = points.filter((point) => at - point.at <= SECONDS);
    last = { tokens, at };
    drawChart(at);
    const [running, waiting] = ["running", "waiting"].map((name) => metrics.get(`sakura_requests_${name}`));
    load.textContent = joined(t("speed.running", { count: running }), t("speed.waiting", { count: waiting }));
    drawFaults(faultsOf(metrics));
  }

  poll(shownIn(problems, sample), 1, signal);
  return h(
    "div.activity",
    h(
      "section.card.padded",
      h("header", h("h2", t("speed.title")), h("p.muted", speed, " ", t("speed.unit"))),
      problems,
      h("div.chart", scale, svg("svg", frame, grid, area, line)),
      h("p.muted.small.ends", h("span", t("speed.chart")), load),
    ),
    h("section.card.padded", h("header", h("h2", t("faults.title"))), faults, h("p.muted.small", t("faults.text"))),
  );
}
