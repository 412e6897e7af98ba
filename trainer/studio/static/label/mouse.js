// The pointer on the timeline. A drag over signals only marks a range: nothing is saved until it has a class.
import { byId } from "../../common/dom.js";
import { percent, readable } from "../../common/words.js";
import { bench, choose, clamp, inDrive, isBackground, length, moved, seek, setView, zoom } from "./bench.js";
import { endReview, startReview } from "./review.js";
import { reshape, rounded } from "./spans.js";
import { AXIS_PX, GUTTER_PX, extent, laneAt, secondsPerPx, timeAt } from "./timeline.js";

const [GRIP_PX, CLICK_PX, LEAST_TARGET_PX] = [5, 3, 9];
const canvas = byId("timeline");
let drag;

function covers(range, x, slackPx = 0) {
  const [left, right] = extent(range, LEAST_TARGET_PX);
  return left - slackPx <= x && x <= right + slackPx && range.end >= bench.view.start && range.start <= bench.view.end;
}

/** Which end of the span is under x, if it is wide enough to be held by its ends. */
function edgeAt(span, x) {
  const [left, right] = extent(span);
  if (right - left < 3 * GRIP_PX) return undefined;
  return Math.abs(x - left) <= GRIP_PX ? "start" : Math.abs(x - right) <= GRIP_PX ? "end" : undefined;
}

function targetAt({ offsetX: x, offsetY: y }) {
  const [lane, { selected }] = [laneAt(y), bench];
  if (x < GUTTER_PX || y < AXIS_PX) return { kind: lane?.kind, pans: true };
  const ofLane = (it) => it.kind === (lane?.kind ?? bench.kind);
  if (lane?.isFindings)
    return { kind: lane.kind, finding: bench.found?.uncertain.find((it) => ofLane(it) && covers(it, x)) };
  if (selected && ofLane(selected) && edgeAt(selected, x))
    return { span: selected, edge: edgeAt(selected, x), holds: true };
  const under = bench.spans.filter((it) => ofLane(it) && covers(it, x, isBackground(it) ? 0 : 2));
  const span = under.findLast((it) => !isBackground(it)) ?? (lane && under.at(-1));
  // Clean road lies nearly everywhere, so a drag on it marks a range unless it was selected first.
  const holds = Boolean(lane && span && (span === selected || !isBackground(span)));
  return { kind: lane?.kind, span, edge: holds ? edgeAt(span, x) : undefined, holds };
}

function draggedTo(x) {
  const { span, edge, fromTime } = drag;
  const shift = timeAt(x) - fromTime;
  if (edge === "start")
    return { ...span, start: Math.min(rounded(inDrive(span.start + shift)), rounded(span.end - 0.01)) };
  if (edge === "end") return { ...span, end: Math.max(rounded(inDrive(span.end + shift)), rounded(span.start + 0.01)) };
  const kept = clamp(shift, Math.min(0, bench.drive.first - span.start), Math.max(0, bench.drive.last - span.end));
  return { ...span, start: rounded(span.start + kept), end: rounded(span.end + kept) };
}

function hover(event) {
  const { pans, span, edge, holds, finding } = targetAt(event);
  canvas.style.cursor = pans ? "grab" : edge ? "ew-resize" : holds ? "move" : finding ? "pointer" : "crosshair";
  const spanText =
    span && `${readable(span.label)}, ${length(span) ? `${length(span).toFixed(2)} s` : "a button press"}`;
  canvas.title = finding
    ? `The model: ${readable(finding.predicted)}, ${percent(finding.confidence)} sure`
    : (spanText ?? "");
}

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  const target = event.button || event.shiftKey ? { pans: true } : targetAt(event);
  drag = {
    ...target,
    fromX: event.offsetX,
    fromTime: timeAt(event.offsetX),
    fromView: bench.view,
    isClick: true,
    button: event.button,
  };
};

canvas.onpointermove = (event) => {
  if (!drag) return hover(event);
  const x = event.offsetX;
  if (drag.isClick && Math.abs(x - drag.fromX) <= CLICK_PX) return;
  if (drag.isClick && !drag.pans) {
    bench.kind = drag.kind ?? bench.kind;
    choose(drag.holds ? { selected: drag.span } : {});
  }
  drag.isClick = false;
  if (drag.pans) return setView(drag.fromView.start - (x - drag.fromX) * secondsPerPx(), length(drag.fromView));
  if (drag.holds) bench.dragged = draggedTo(x);
  else {
    const [start, end] = [drag.fromTime, timeAt(x)].map((time) => rounded(inDrive(time))).sort((a, b) => a - b);
    bench.marked = end > start ? { start, end } : null;
  }
  seek(clamp(timeAt(x), bench.view.start, bench.view.end));
};

function click({ kind, span, finding, pans, fromX, fromTime }) {
  if (finding) return startReview("This finding", [finding], { staysPut: true });
  if (kind && kind !== bench.kind) endReview();
  bench.kind = kind ?? bench.kind;
  if (fromX >= GUTTER_PX) seek(fromTime);
  if (!pans || kind) choose({ selected: span });
}

canvas.onpointerup = () => {
  const [ended, { dragged, marked }] = [drag, bench];
  [drag, bench.dragged] = [undefined, null];
  if (ended?.isClick && !ended.button) click(ended);
  else if (dragged) reshape(ended.span, dragged);
  else if (marked) choose({ marked });
  moved();
};

canvas.onpointercancel = () => {
  [drag, bench.dragged] = [undefined, null];
  moved();
};
canvas.oncontextmenu = (event) => event.preventDefault();

canvas.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const sidewaysPx = event.shiftKey
      ? event.deltaX || event.deltaY
      : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    if (sidewaysPx) return setView(bench.view.start + sidewaysPx * secondsPerPx(), length(bench.view));
    const rate = event.ctrlKey ? 0.012 : 0.004; // a pinch comes as Ctrl with small steps
    zoom(Math.exp(clamp(event.deltaY * rate, -0.7, 0.7)), timeAt(Math.max(event.offsetX, GUTTER_PX)));
  },
  { passive: false },
);
