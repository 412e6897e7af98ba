// The labelling page: which drive it shows, and its toolbars.
import { byId, dot, element, empty, fill, offer, tabs, update } from "../../common/dom.js";
import { capital, clock, readable } from "../../common/words.js";
import { nextStep } from "../controls.js";
import { driveOf, folder, modelChoices, titleOf, usualModel } from "../folder.js";
import { addClass, classesOf, giveClass, remove, setKind, travel } from "./actions.js";
import { KINDS, bench, changed, colourOf, length, on, setView, zoom } from "./bench.js";
import { DIGITS, showKeys } from "./keys.js";
import "./mouse.js";
import { openDrive, showInstead } from "./opening.js";
import "./overview.js";
import { pause } from "./player.js";
import { endReview, loadFindings, startReview } from "./review.js";
import "./route.js";
import { history, reload } from "./spans.js";

const NO_MODEL = "/"; // no model's key can be this
let wanted; // places to go to when the page next shows
let picked; // a model to look at here, which must not become the one to ship

export function lookAt(title, places, model) {
  [wanted, picked] = [{ title, places }, undefined];
  folder.latestModel = model;
  location.hash = `#label?${new URLSearchParams({ drive: places[0].drive })}`;
}

export const leaveLabel = pause;

export async function showLabel({ drive }) {
  const drives = folder.drives.filter(({ summary }) => !summary?.error);
  const key = drive ?? driveOf(bench.key)?.key ?? drives[0]?.key;
  if (!key)
    return showInstead(empty("Nothing to label yet", "Add a recording first.", nextStep("#drives", "Add drives")));
  offer(
    byId("label-drive"),
    drives.map((it) => [it.key, titleOf(it)]),
    key,
  );
  const model = picked?.insteadOf === usualModel() && !wanted ? picked.model : usualModel();
  offer(byId("label-model"), [[NO_MODEL, "No model"], ...modelChoices()], model);
  if (key === bench.key && driveOf(key)?.stamp === bench.drive.stamp) await reload();
  else {
    Object.assign(bench, { review: null, place: null });
    await openDrive(key);
  }
  loadFindings(model === NO_MODEL ? null : model);
  const review = wanted;
  wanted = undefined;
  if (review) await startReview(review.title, review.places, { back: "#train" });
  changed();
  byId("timeline").focus();
}

function hint() {
  const { marked, selected, kind, spans, drive } = bench;
  if (marked) return `${length(marked).toFixed(2)} s marked. Press a number, or click a class.`;
  if (selected) {
    const extent = length(selected) ? `${length(selected).toFixed(2)} s from` : "a button press at";
    return `${capital(readable(selected.label))}, ${extent} ${clock(selected.start - drive.first, 2)}. Drag it or its ends, or press a number.`;
  }
  if (bench.place) return "If the place is not quite right, drag your label, or mark a new range.";
  const nothing = bench.nothing[kind];
  if (nothing && spans.some((it) => it.kind === kind) && !spans.some((it) => it.label === nothing)) {
    return `Training needs clean road too. Once a stretch has all its ${kind}s, mark it and press 1 for “${nothing}”.`;
  }
  return "Drag over the signals to mark a range, then press its class's number. The wheel zooms.";
}

function showToolbars() {
  const button = (label, key) =>
    element(
      "button",
      { ariaPressed: label === bench.selected?.label, onclick: () => giveClass(label) },
      key && element("kbd", key),
      dot(colourOf(label)),
      readable(label),
    );
  update(
    "kinds",
    tabs(
      KINDS.map((kind) => [kind, `${capital(kind)}s`]),
      bench.kind,
      setKind,
    ),
  );
  update(
    "classes",
    classesOf(bench.kind).map((label, at) => button(label, DIGITS[at])),
    button("ignore", "I"),
  );
  fill("hint", hint());
  byId("label-drive").value = bench.key;
  byId("undo").disabled = !history.done.length;
  byId("redo").disabled = !history.undone.length;
  byId("delete").disabled = !bench.selected;
}

const CLICKS = {
  undo: () => travel("done"),
  redo: () => travel("undone"),
  delete: remove,
  "show-keys": showKeys,
  "zoom-in": () => zoom(0.5),
  "zoom-out": () => zoom(2),
  "zoom-all": () => setView(0, Infinity),
};
for (const [id, onclick] of Object.entries(CLICKS)) byId(id).onclick = onclick;
byId("label-drive").onchange = ({ target }) =>
  (location.hash = `#label?${new URLSearchParams({ drive: target.value })}`);
byId("label-model").onchange = ({ target: { value } }) => {
  picked = { model: value, insteadOf: usualModel() };
  endReview();
  loadFindings(value === NO_MODEL ? null : value);
};
byId("new-class").onkeydown = (event) => {
  if (!["Enter", "Escape"].includes(event.key)) return;
  event.stopPropagation();
  if (event.key === "Enter") addClass(event.target.value);
  event.target.value = "";
  byId("timeline").focus();
};
addEventListener("focus", () => bench.drive && !byId("label").hidden && reload());
on("changed", showToolbars);
on("moved", () => (byId("clock").textContent = clock(bench.cursor - bench.drive.first, 2)));
