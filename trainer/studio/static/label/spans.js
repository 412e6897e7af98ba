// Every change to the labels: shown at once, saved in order, and open to undo.
import { byId } from "../../common/dom.js";
import { warn } from "../controls.js";
import { get, post } from "../server.js";
import { bench, changed, isBackground, length, tell } from "./bench.js";

export const history = { done: [], undone: [] };
let saving = Promise.resolve();
let waiting = 0;
let confirmed; // what the server last said of the open drive
let version = 0;

const packed = ({ start, end, kind, label }) => [start, end, kind, label];
const isSame = (a, b) => a.start === b.start && a.end === b.end && a.kind === b.kind && a.label === b.label;
export const rounded = (time) => Math.round(time * 1000) / 1000;
export const allSaved = () => saving;

function setSpans(spans, selected) {
  bench.spans = spans.sort((a, b) => length(b) - length(a));
  bench.selected = (selected && spans.find((span) => isSame(span, selected))) ?? null;
}

export function adopt(labels) {
  confirmed = labels;
  setSpans(
    labels.spans.map(([start, end, kind, label]) => ({ start, end, kind, label })),
    bench.selected,
  );
  Object.assign(bench, { settled: new Set(labels.settled), classes: labels.classes, nothing: labels.nothing });
  for (const [label, colour] of Object.entries(labels.colours)) bench.colours.set(label, colour);
}

/** Takes in what another program may have written. */
export async function reload() {
  const [drive, before] = [bench.key, version];
  const labels = await get("labels", { drive });
  if (drive !== bench.key || before !== version || waiting) return;
  adopt(labels);
  changed();
}

function apply(edit, onFailure) {
  const { drive, remove, add, settle, unsettle } = edit;
  const kept = [...bench.spans];
  for (const span of remove) {
    const at = kept.findIndex((other) => isSame(other, span));
    if (at >= 0) kept.splice(at, 1);
  }
  setSpans([...kept, ...add], settle.length || unsettle.length ? null : add[0]);
  for (const key of settle) bench.settled.add(key);
  for (const key of unsettle) bench.settled.delete(key);
  bench.marked = null;
  [waiting, version] = [waiting + 1, version + 1];
  byId("saved").textContent = "Saving…";
  saving = saving.then(async () => {
    let status = "Saved";
    try {
      confirmed = await post(
        "labels",
        { drive },
        { remove: remove.map(packed), add: add.map(packed), settle, unsettle },
      );
    } catch (error) {
      status = "Not saved";
      warn(error.message);
      onFailure();
      confirmed = await get("labels", { drive }).catch(() => confirmed);
    }
    if (--waiting || drive !== bench.key) return;
    byId("saved").textContent = status;
    adopt(confirmed);
    changed();
    tell("saved");
  });
  changed();
}

const forget = (edit) => () => {
  for (const name of ["done", "undone"]) history[name] = history[name].filter((other) => other !== edit);
};

export function edit({ remove = [], add = [], settle = [] }) {
  const { key: drive, review, cursor } = bench;
  const made = { drive, remove, add, settle, unsettle: [], cursor, review, at: review?.at };
  Object.assign(history, { done: [...history.done, made], undone: [] });
  apply(made, forget(made));
}

/** The drive of the last edit in `from` must be open. */
export function replay(from) {
  const made = history[from].pop();
  history[from === "done" ? "undone" : "done"].push(made);
  const reverse = { ...made, remove: made.add, add: made.remove, settle: [], unsettle: made.settle };
  apply(from === "done" ? reverse : made, forget(made));
}

/** The shorter span wins, so shorter ones that `yields` picks are cut back from under a new one. */
export function placing(span, old, yields = (other) => isBackground(other) && !isBackground(span)) {
  const beneath = bench.spans.filter(
    (other) =>
      other !== old &&
      other.kind === span.kind &&
      other.start < span.end &&
      other.end > span.start &&
      length(other) <= length(span) &&
      yields(other),
  );
  const rests = beneath.flatMap((other) => [
    { ...other, end: span.start },
    { ...other, start: span.end },
  ]);
  return { remove: old ? [old, ...beneath] : beneath, add: [span, ...rests.filter((rest) => length(rest) > 0)] };
}

export function reshape(span, changes) {
  const made = { ...span, ...changes };
  if (made.end >= made.start && !isSame(made, span)) edit(placing(made, span));
}

addEventListener("beforeunload", (event) => waiting && event.preventDefault());
