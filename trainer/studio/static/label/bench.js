// What the parts of the labelling page share. Times are the drive's own timestamps, in seconds.

export const KINDS = ["surface", "event", "manoeuvre"];
const NARROWEST_S = 0.05;

export const bench = {
  key: null,
  drive: null, // its outline from the server, with `time` for every sample
  curves: [], // those on show
  view: { start: 0, end: 1 },
  cursor: 0,
  kind: "event",
  spans: [], // the longest first, so that the one that counts is drawn last
  selected: null, // one of the spans
  marked: null, // a range that waits for its class
  dragged: null, // where the selected span would land
  settled: new Set(),
  classes: {},
  nothing: {},
  colours: new Map(),
  found: null, // the model's findings, and the places to review
  review: null, // { title, places, at }
  place: null, // the one under review
};

const listeners = { moved: [], changed: [], sought: [], saved: [] };
let frame = 0;

export const on = (name, listener) => listeners[name].push(listener);
export const tell = (name) => bench.drive && listeners[name].forEach((listener) => listener());

/** The cursor or the view has moved. The drawing follows once a frame. */
export function moved() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    tell("moved");
  });
}

/** Anything else has changed. */
export function changed() {
  tell("changed");
  moved();
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const inDrive = (time) => clamp(time, bench.drive.first, bench.drive.last);
export const middle = ({ start, end }) => (start + end) / 2;
export const length = ({ start, end }) => end - start;
export const colourOf = (label) => bench.colours.get(label) ?? "#55616e";
export const isBackground = (span) => span.label === bench.nothing[span.kind];

export function setView(start, seconds) {
  const { first, last } = bench.drive;
  const width = Math.min(Math.max(seconds, NARROWEST_S), last - first);
  const from = clamp(start, first, last - width);
  bench.view = { start: from, end: from + width };
  moved();
}

export function zoom(factor, about = clamp(bench.cursor, bench.view.start, bench.view.end)) {
  const width = Math.max(length(bench.view) * factor, NARROWEST_S);
  setView(about - ((about - bench.view.start) * width) / length(bench.view), width);
}

export const centreOn = (time, seconds = length(bench.view)) => setView(time - seconds / 2, seconds);

/** Brings the view and the video along. */
export function seek(time) {
  bench.cursor = inDrive(time);
  if (bench.cursor < bench.view.start || bench.cursor > bench.view.end) centreOn(bench.cursor);
  tell("sought");
  moved();
}

export function choose({ selected = null, marked = null }) {
  Object.assign(bench, { selected, marked, kind: selected?.kind ?? bench.kind });
  changed();
}
