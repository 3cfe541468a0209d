// Add a game, or a new version of one, from its folder or a zip. Only its text files leave the computer.

import { api, download } from "../../shared/api.js";
import { button, checkbox, checkField, encodingSelect, field } from "../../shared/controls.js";
import { dialog } from "../../shared/dialog.js";
import { h } from "../../shared/dom.js";
import { caution, notify, reported } from "../../shared/notices.js";
import { t } from "../../shared/words.js";
import { makeZip, storedMember, zipMembers } from "./zip.js";

// A source is a game's name, and a map from each of its files' names to a function that makes a zip member of it.

async function fromZip(zip) {
  return { name: zip.name.replace(/\.zip$/i, ""), members: await zipMembers(zip) };
}

function fromFolder(files) {
  const member = (file) => [file.webkitRelativePath, () => storedMember(file.webkitRelativePath, file)];
  return { name: files[0].webkitRelativePath.split("/")[0], members: new Map(files.map(member)) };
}

async function fromDroppedFolder(folder) {
  const members = new Map();
  const answer = (entry, method) => new Promise((resolve, reject) => entry[method](resolve, reject));
  async function walk(entry) {
    const name = entry.fullPath.slice(1);
    if (entry.isFile) return void members.set(name, async () => storedMember(name, await answer(entry, "file")));
    const reader = entry.createReader();
    for (let some; (some = await answer(reader, "readEntries")).length; ) await Promise.all(some.map(walk));
  }
  await walk(folder);
  return { name: folder.name, members };
}

function fromDrop({ items, files }) {
  const entry = items[0]?.webkitGetAsEntry();
  if (files.length !== 1) return null;
  if (entry?.isDirectory) return fromDroppedFolder(entry);
  return /\.zip$/i.test(files[0].name) ? fromZip(files[0]) : null;
}

async function upload({ name, members }, needed, options) {
  const packed = [];
  for (const file of needed.files) packed.push(await members.get(file)());
  for (const mark of needed.marks) packed.push(await storedMember(mark, new Blob()));
  return api("POST", "v1/games", { form: { file: makeZip(packed, `${name}.zip`), ...options } });
}

/** What the player of an archived Ren'Py game does to have its own engine list its text. */
function listingSteps() {
  const steps = ["game.listing.put", "game.listing.start", "game.listing.again"].map((key) => h("li", t(key)));
  const getLister = button(t("game.listing.download"), () => download("v1/games/renpy-lister"));
  return h("div.stack", { hidden: true }, h("ol", steps), h("div.actions", getLister));
}

/** `dropped` is a promise of a source, if the user has given one already. */
export async function addGame(project, dropped) {
  const [keepSpeakers, namesFirst, encoding] = [checkbox(), checkbox(), encodingSelect()];
  const found = h("p", { "aria-live": "polite" });
  const listing = listingSteps();
  let chosen = null;

  async function examine(reading) {
    found.textContent = t("game.reading");
    try {
      const source = await reading;
      const needed = await api("POST", "v1/games/files", { json: { names: [...source.members.keys()] } });
      found.textContent = t("game.found", { name: source.name, count: needed.files.length, all: source.members.size });
      return { source, needed };
    } catch (error) {
      found.textContent = "";
      throw error;
    }
  }

  const choose = reported((reading) => (chosen = examine(reading)));
  const picker = (attributes, read) => {
    const onchange = () => {
      if (input.files.length) choose(read([...input.files]));
      input.value = "";
    };
    const input = h("input", { type: "file", hidden: true, onchange, ...attributes });
    return input;
  };
  const zipPicker = picker({ accept: ".zip" }, ([zip]) => fromZip(zip));
  const folderPicker = picker({ webkitdirectory: true }, fromFolder);

  async function submit() {
    if (!chosen) return void folderPicker.click();
    const { source, needed } = await chosen;
    const options = { encoding: encoding.value, keep_speakers: keepSpeakers.checked, paused: namesFirst.checked };
    try {
      return await upload(source, needed, { project: project ?? "", ...options });
    } catch (error) {
      listing.hidden = error.details?.reason !== "archived_renpy";
      throw error;
    }
  }

  const ondrop = (event) => {
    const reading = fromDrop(event.dataTransfer);
    if (!reading) return;
    event.preventDefault();
    event.stopPropagation();
    choose(reading);
  };
  const body = h(
    "div.stack",
    h("p.muted", t(project ? "game.version.text" : "game.add.text")),
    h(
      "div.actions",
      button(t("game.chooseFolder"), () => folderPicker.click()),
      button(t("game.chooseZip"), () => zipPicker.click()),
      zipPicker,
      folderPicker,
    ),
    found,
    listing,
    field(t("encoding"), encoding),
    checkField(t("game.keepSpeakers"), keepSpeakers),
    checkField(t("game.paused"), namesFirst),
  );
  const closed = dialog({ title: t(project ? "game.version" : "game.add"), body, action: t("game.start"), submit });
  // Anywhere on the dialog, and before its own handler, which knows no folders.
  body.closest("dialog").addEventListener("drop", ondrop, { capture: true });
  if (dropped) choose(dropped);
  const game = await closed;
  if (!game) return;
  if (game.unreadable.length) caution(t("game.unreadable", { count: game.unreadable.length }), game.unreadable);
  if (namesFirst.checked) notify(t("game.paused.next"));
  location.hash = `#/library/${game.project}`;
}

export const addGameButton = () => button(t("game.add"), () => addGame(), { kind: "quiet", symbol: "add" });

/** Take a dropped folder or zip as a game. Returns whether the drop was one. */
export function takeDrop(dataTransfer) {
  const dropped = fromDrop(dataTransfer);
  if (dropped) addGame(null, dropped);
  return Boolean(dropped);
}
