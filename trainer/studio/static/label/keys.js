import { byId, element } from "../../common/dom.js";
import { showDialog } from "../controls.js";
import * as act from "./actions.js";
import { KINDS, bench, length, setView, zoom } from "./bench.js";
import { togglePlay } from "./player.js";
import { accept, reject, reviewList } from "./review.js";

export const DIGITS = [..."1234567890"];
const CAPS = {
  " ": "Space",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  PageUp: "PgUp",
  PageDown: "PgDn",
};
const ALIASES = { "=": "+", Backspace: "Delete", "Ctrl+Shift+z": "Ctrl+y" };
const way = (at) => (at ? 1 : -1);

// The keys, what they do, and the doing, which is told which of the keys it was.
const KEYS = [
  [
    DIGITS,
    "Give that class to the range, span or finding in hand, or to a new span at the cursor",
    (at) => act.giveClass(act.classesOf(bench.kind)[at]),
  ],
  [["i"], "Likewise, but keep it out of training", () => act.giveClass("ignore")],
  [
    ["ArrowUp", "ArrowDown"],
    "Surfaces, events or manoeuvres",
    (at) => act.setKind(KINDS[KINDS.indexOf(bench.kind) + way(at)]),
  ],
  [
    ["ArrowLeft", "ArrowRight"],
    "Move the cursor; with Shift, mark a range",
    (at, event) => act.moveCursor(way(at) * 2 * act.nudgeS(), event.shiftKey),
  ],
  [["[", "]"], "Start or end the span or range at the cursor", (at) => act.setEdge(at ? "end" : "start")],
  [[",", "."], "Move the span", (at) => act.shift(way(at) * act.nudgeS())],
  [["a"], "Mark all that is in view", act.markView],
  [["Delete"], "Delete the span", act.remove],
  [["Ctrl+z", "Ctrl+y"], "Undo, redo", (at) => act.travel(at ? "undone" : "done")],
  [["p", "n"], "Previous or next span, or place in a review", (at) => act.step(way(at))],
  [
    ["u", "d"],
    "Review the least certain findings, or the disagreements",
    (at) => reviewList(at ? "disagreements" : "uncertain"),
  ],
  [["Enter"], "Accept the finding", accept],
  [["x"], "Reject it", reject],
  [["Escape"], "Let go, or stop the review", act.escape],
  [[" "], "Play or pause", togglePlay],
  [["r"], "Replay what is in hand", act.playFocus],
  [["+", "-"], "Zoom in, out", (at) => zoom(at ? 2 : 0.5)],
  [
    ["z", "f"],
    "Zoom to what is in hand, or to the full drive",
    (at) => (at ? setView(0, Infinity) : act.zoomToFocus()),
  ],
  [["PageUp", "PageDown"], "A screen back, or on", (at) => act.turnPage(way(at) * 0.9 * length(bench.view))],
  [["?"], "This list", showKeys],
];
const MOUSE = [
  ["Drag on signals", "Mark a range"],
  ["Drag a span", "Move it, or resize it by an end"],
  ["Click a finding", "Review it"],
  ["Wheel", "Zoom; with Shift, move along"],
  ["Drag the times", "Move along"],
  ["Click the map", "Go there"],
];

export function showKeys() {
  const cap = (key) => element("kbd", CAPS[key] ?? key.replace(/\b[a-z]$/, (letter) => letter.toUpperCase()));
  const line = (keys, text) => element("p", element("span", keys), element("span", text));
  const keys = KEYS.map(([keys, text]) => line(keys === DIGITS ? [cap("1"), "… ", cap("0")] : keys.map(cap), text));
  showDialog(
    "Keys and mouse",
    element(
      "div.keys",
      keys,
      MOUSE.map(([what, text]) => line(element("span.muted", what), text)),
    ),
  );
}

function nameOf(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  // AltGr, which many keyboards need for brackets, comes as Ctrl with Alt.
  const isCommand = event.metaKey || (event.ctrlKey && !event.altKey);
  const name = isCommand ? `Ctrl+${event.shiftKey ? "Shift+" : ""}${key}` : key;
  return ALIASES[name] ?? name;
}

addEventListener("keydown", (event) => {
  const { target } = event;
  const name = nameOf(event);
  const isTyping = target.matches("input:not([type=checkbox]), select, video");
  const isPressing = target.matches("button, a, summary, input") && [" ", "Enter"].includes(name);
  const isBrowsers = event.altKey && event.key.length > 1;
  if (
    byId("label").hidden ||
    !bench.drive ||
    byId("dialog").open ||
    bench.dragged ||
    isTyping ||
    isPressing ||
    isBrowsers
  )
    return;
  const [keys, , action] = KEYS.find(([keys]) => keys.includes(name)) ?? [];
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not settle findings faster than they can be seen.
  if (!(event.repeat && [...DIGITS, "i", "Enter", "x", " "].includes(name))) action(keys.indexOf(name), event);
});

// After a click on a control, the keys are the timeline's again.
byId("bench").addEventListener("click", ({ target, detail }) => {
  if (detail && !target.closest("select, input:not([type=checkbox]), video")) byId("timeline").focus();
});
byId("bench").addEventListener(
  "change",
  ({ target }) => target.matches("select, [type=number]") && byId("timeline").focus(),
);
