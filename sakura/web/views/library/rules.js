// Edit a project's rules.

import { api } from "../../shared/api.js";
import { clashPanel } from "../../shared/clash.js";
import { dialog } from "../../shared/dialog.js";
import { fill, h } from "../../shared/dom.js";
import { Drafts } from "../../shared/drafts.js";
import { t } from "../../shared/words.js";
import { offerRedo } from "../jobs.js";

const EXAMPLES = ["after", "replace", "before", "protect", "off", "keep", "translate", "plugin", "speakers"];

const drafts = new Drafts("rules");

/** Each entry of the page's words under "rule" is an example, a line break, and what it does. */
function examples() {
  const example = (name) => {
    const [rule, meaning] = t(`rule.${name}`).split("\n");
    return [h("dt", h("code", rule)), h("dd", meaning)];
  };
  return h("dl.examples", EXAMPLES.map(example));
}

function selectLine(field, line) {
  const lines = field.value.split("\n");
  const end = lines.slice(0, line).join("\n").length;
  field.focus();
  field.setSelectionRange(end - (lines[line - 1] ?? "").length, end);
}

/** `path` is the project's. */
export async function editRules(path) {
  const project = await api("GET", path);
  let { seen, text } = drafts.get(path) ?? { seen: project.rules, text: project.rules };
  const clash = h("div");
  const field = h("textarea.rules", {
    value: text,
    rows: 6,
    spellcheck: "false",
    "aria-label": t("rules.title"),
    oninput: () => take(seen, field.value),
  });

  function take(base, typed) {
    [seen, text] = [base, typed];
    drafts.set(path, text === seen ? undefined : { seen, text });
  }

  function showClash(theirs) {
    const settle = (chosen) => {
      take(theirs, (field.value = chosen));
      fill(clash);
    };
    const choices = { keep: () => settle(text), drop: () => settle(theirs) };
    fill(clash, clashPanel({ title: t("clash.rules"), theirs, mine: text, ...choices })).scrollIntoView();
  }

  /** The project's revision also moves with its name and its glossary, which are no clash. */
  async function submit({ rules, revision } = project) {
    if (rules !== seen && rules !== text) return showClash(rules);
    try {
      return await api("PATCH", path, { json: { rules: text, revision } });
    } catch (error) {
      if (error.details?.project) return submit(Object.assign(project, error.details.project));
      if (error.details?.line) selectLine(field, error.details.line);
      throw error;
    }
  }

  const unsaved = text !== seen && h("p.callout", t("draft.restored"));
  const body = [h("p.muted", t("rules.text")), unsaved, field, clash, examples()];
  if (!(await dialog({ title: t("rules.title"), body, action: t("save"), decline: t("close"), submit, wide: true })))
    return;
  drafts.set(path, undefined);
  await offerRedo(path);
}
