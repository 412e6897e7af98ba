// What the keys and the buttons do.
import { bench, centreOn, choose, inDrive, isBackground, length, middle, seek } from "./bench.js";
import { openDrive } from "./opening.js";
import { isPlaying, play, stopLiningUp } from "./player.js";
import { decide, endReview, goTo, loadFindings } from "./review.js";
import { edit, history, placing, replay, reshape, rounded } from "./spans.js";

const NEW_SPAN_S = { event: 0.6, surface: 5, manoeuvre: 4 };
const RUN_UP_S = 2;
const invented = new Map(); // classes that have a button, by kind, whether or not the open drive uses them

export const focus = () => bench.marked ?? bench.selected ?? bench.place;
export const nudgeS = () => Math.max(0.001, length(bench.view) / 200);

/** In an order that never changes while the page is open, since their numbers are their keys. */
export function classesOf(kind) {
  const used = bench.spans.filter((span) => span.kind === kind).map(({ label }) => label);
  const found = bench.found?.uncertain.filter((it) => it.kind === kind).map(({ predicted }) => predicted) ?? [];
  const all = new Set([...bench.classes[kind], ...(invented.get(kind) ?? []), ...used.sort(), ...found.sort()]);
  all.delete("ignore");
  return invented.set(kind, [...all]).get(kind);
}

export function addClass(name) {
  const plain = (text) =>
    text
      .normalize("NFKC")
      .trim()
      .toLowerCase()
      .replace(/[\s_-]+/g, "_")
      .replace(/\.$/, "");
  if (!plain(name)) return;
  const label = classesOf(bench.kind).find((it) => plain(it) === plain(name)) ?? plain(name);
  invented.get(bench.kind).push(label);
  if (focus()) giveClass(label);
  else choose({});
}

export function giveClass(label) {
  const { marked, selected, kind, cursor } = bench;
  if (!label) return;
  if (selected) return reshape(selected, { label });
  if (bench.review && !marked) return decide(label);
  const half = NEW_SPAN_S[kind] / 2;
  const range = marked ?? { start: rounded(inDrive(cursor - half)), end: rounded(inDrive(cursor + half)) };
  edit(placing({ ...range, kind, label }));
  if (isPlaying()) choose({});
}

export const remove = () => bench.selected && edit({ remove: [bench.selected] });

export function setKind(kind) {
  if (!kind || kind === bench.kind) return;
  endReview();
  bench.kind = kind;
  choose({ marked: bench.marked });
}

export function moveCursor(seconds, marks) {
  const { marked, cursor } = bench;
  const anchor = !marked
    ? cursor
    : Math.abs(marked.start - cursor) < Math.abs(marked.end - cursor)
      ? marked.end
      : marked.start;
  seek(cursor + seconds);
  const [start, end] = [anchor, bench.cursor].map(rounded).sort((a, b) => a - b);
  if (marks) choose({ marked: end > start ? { start, end } : null });
}

export function shift(seconds) {
  const { selected } = bench;
  if (!selected || inDrive(middle(selected) + seconds) !== middle(selected) + seconds) return;
  reshape(selected, { start: rounded(selected.start + seconds), end: rounded(selected.end + seconds) });
}

/** Puts one end of the selected span, or of a new range, at the cursor. */
export function setEdge(edge) {
  const time = rounded(bench.cursor);
  if (bench.selected) return reshape(bench.selected, { [edge]: time });
  const range = { ...bench.marked, [edge]: time };
  const fresh = edge === "start" ? { start: time, end: time + nudgeS() } : { start: time - nudgeS(), end: time };
  choose({ marked: range.end > range.start ? range : { start: rounded(fresh.start), end: rounded(fresh.end) } });
}

export function step(direction) {
  if (bench.review) return goTo(bench.review.at + direction);
  const spans = bench.spans.filter(
    (span) => span.kind === bench.kind && (!isBackground(span) || span === bench.selected),
  );
  spans.sort((a, b) => direction * (middle(a) - middle(b) || length(a) - length(b)));
  const next = bench.selected
    ? spans[spans.indexOf(bench.selected) + 1]
    : spans.find((span) => direction * (middle(span) - bench.cursor) > 0);
  if (!next) return;
  seek(middle(next));
  choose({ selected: next });
}

export function zoomToFocus() {
  const range = focus() ?? { start: bench.cursor, end: bench.cursor };
  centreOn(middle(range), Math.max(3 * length(range), 6));
}

export function playFocus() {
  const range = focus() ?? { start: bench.cursor, end: bench.cursor };
  seek(range.start - RUN_UP_S);
  play(range.end + RUN_UP_S / 2);
}

export function escape() {
  if (stopLiningUp()) return;
  if (bench.marked || bench.selected) choose({});
  else endReview();
}

/** Undoes from "done" and redoes from "undone", and goes to where that shows. */
export async function travel(from) {
  const made = history[from].at(-1);
  if (!made) return;
  if (made.drive !== bench.key) {
    await openDrive(made.drive);
    loadFindings();
  }
  if (made.drive !== bench.key || made !== history[from].at(-1)) return;
  replay(from);
  if (made.settle.length && made.review === bench.review) return goTo(made.at + (from === "undone"));
  const span = made.add[0] ?? made.remove[0];
  if (!span || span.end < bench.view.start || span.start > bench.view.end) seek(span ? middle(span) : made.cursor);
}

export const markView = () => choose({ marked: { start: rounded(bench.view.start), end: rounded(bench.view.end) } });

export function turnPage(seconds) {
  centreOn(middle(bench.view) + seconds);
  seek(bench.cursor + seconds);
}
