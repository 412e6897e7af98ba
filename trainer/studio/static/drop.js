// Files and folders that are dropped on any page, or picked.
import { byId } from "../common/dom.js";
import { count } from "../common/words.js";
import { announce, say, warn } from "./controls.js";
import { post, request } from "./server.js";

const isHidden = (path) => path.split("/").some((part) => /^(\.|~\$|__MACOSX)/.test(part));
let added;

export function onAdded(listener) {
  added = listener;
}

async function filesOf(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const [reader, files] = [entry.createReader(), []];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
    for (const inner of some) files.push(...(await filesOf(inner)));
  }
  return files;
}

async function send(everything) {
  const files = everything.filter(([name]) => !isHidden(name));
  if (!files.length) return warn("That holds no files. Drop a recording, or a folder of them.");
  const drop = crypto.randomUUID();
  let progress, outcome;
  try {
    for (const [at, [name, body]] of files.entries()) {
      progress?.remove();
      progress = announce(`Copying ${name}, ${at + 1} of ${files.length}…`);
      await request("drop", { drop, name }, { method: "PUT", body });
    }
    outcome = await post("drop", { drop });
  } finally {
    progress.remove();
  }
  if (outcome.added.length)
    say(`Added ${outcome.added.length > 3 ? count(outcome.added.length, "file") : outcome.added.join(", ")}.`);
  if (outcome.notes.length) warn(outcome.notes.join("\n"));
  await added();
}

const named = (files) => [...files].map((file) => [file.webkitRelativePath || file.name, file]);

for (const id of ["pick-files", "pick-folder"]) {
  byId(id).onchange = ({ target }) => send(named(target.files)).finally(() => (target.value = ""));
}
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", async (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  await send(entries.length ? (await Promise.all(entries.map(filesOf))).flat() : named(event.dataTransfer.files));
});
