// Build elements. A string child is always a text node, so nothing that a file or the model wrote can become markup.

export const JAPANESE = "ja";
export const CHINESE = "zh-Hans";

const isChild = (value) => typeof value !== "object" || value === null || value instanceof Node || Array.isArray(value);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("p.note", {lang: "ja", onclick}, ...children)`. An attribute or a child that is false or null is left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(isChild(rest[0]) ? {} : rest.shift())) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "value") element.value = value;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
}

/** Replace an element's children. */
export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of present(children)) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/** A function that fills `element` with `draw(data)` only when the data has changed, so polling disturbs nobody. */
export function redrawn(element, draw) {
  let drawn;
  return (data) => {
    const next = JSON.stringify(data ?? null);
    if (next === drawn) return;
    drawn = next;
    const controls = () => [...element.querySelectorAll("button, a, select, input")];
    const focused = controls().indexOf(document.activeElement);
    fill(element, draw(data));
    controls()[focused]?.focus({ preventScroll: true });
  };
}

/** `text` as nodes, in which each `{text, kind, title}` of `marks` is highlighted wherever it occurs. */
export function marked(text, marks) {
  const wanted = marks.filter((mark) => mark.text).sort((a, b) => b.text.length - a.text.length);
  const literals = wanted.map((mark) => `(${mark.text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`);
  const inlineTag = String.raw`<\/?\d+\/?>`;
  const nodes = [];
  let end = 0;
  for (const match of text.matchAll(new RegExp([...literals, inlineTag].join("|"), "gi"))) {
    const mark = wanted[match.slice(1).findIndex(Boolean)];
    const node = mark ? h(`mark.${mark.kind}`, { title: mark.title }, match[0]) : h("span.tag", match[0]);
    nodes.push(text.slice(end, match.index), node);
    end = match.index + match[0].length;
  }
  return [...nodes, text.slice(end)];
}

/** Whether a key press belongs to an input method. Safari ends the composition first, and leaves only the code 229. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/** Call `act` with a field's text once typing pauses, and never with a half-composed word. */
export function onTyped(field, act) {
  let timer;
  const later = (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(() => act(field.value), 200);
  };
  field.addEventListener("input", later);
  field.addEventListener("compositionend", later);
  return field;
}
