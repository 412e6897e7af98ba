// Draws the lanes of labels and findings, and the curves beneath them.
import { byId } from "../../common/dom.js";
import { capital, clock, percent, readable } from "../../common/words.js";
import { KINDS, bench, colourOf, isBackground, length, moved, on } from "./bench.js";
import { rowAt } from "./curves.js";
import { BLUE, INK, MUTED, RULE, box, drawEnvelope, inkOn, prepare, write } from "./pen.js";

export const GUTTER_PX = 100;
export const AXIS_PX = 22;
const [LABELS_PX, FINDINGS_PX, LANE_PX] = [24, 15, 46];
const NAME_PX = 100;
const TICKS_S = [
  0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600,
];
const CURVES_TOP_PX = AXIS_PX + KINDS.length * LANE_PX;
const canvas = byId("timeline");
let plotPx = 1;

export const secondsPerPx = () => length(bench.view) / plotPx;
export const xOf = (time) => GUTTER_PX + (time - bench.view.start) / secondsPerPx();
export const timeAt = (x) => bench.view.start + (x - GUTTER_PX) * secondsPerPx();
export const laneTop = (kind) => AXIS_PX + KINDS.indexOf(kind) * LANE_PX + 3;
const isInView = ({ start, end }) => end >= bench.view.start && start <= bench.view.end;

export function laneAt(y) {
  const kind = KINDS[Math.floor((y - AXIS_PX) / LANE_PX)];
  return kind && { kind, isFindings: y > laneTop(kind) + LABELS_PX };
}

/** Its left and right on the canvas: never so thin that it vanishes, nor far off the edges. */
export function extent({ start, end }, leastPx = 3) {
  const [left, right] = [Math.max(xOf(start), GUTTER_PX - 20), Math.min(xOf(end), GUTTER_PX + plotPx + 20)];
  const spare = Math.max(0, leastPx - (right - left)) / 2;
  return [left - spare, right + spare];
}

/** Text for a bar, cut short to fit. A short event's goes beside it, if no neighbour is in the way. */
function caption(pen, text, range, others, y, style) {
  const [left, right] = extent(range);
  const from = Math.max(left, GUTTER_PX) + 5;
  if (secondsPerPx() > 0.1 && right - from < 30) return;
  pen.font = `${style.weight ?? 400} ${style.size}px system-ui, sans-serif`;
  const { width } = pen.measureText(text);
  const letters = Math.floor((text.length * (right - from - 3)) / width);
  if (letters >= text.length) return write(pen, text, from, y, style);
  const untilS = timeAt(right + width + 10);
  const isInTheWay = (it) =>
    it !== range && it.kind === range.kind && !isBackground(it) && it.end > range.end && it.start < untilS;
  if (range.kind !== "surface" && !isBackground(range) && !others.some(isInTheWay))
    write(pen, text, right + 5, y, { ...style, colour: INK });
  else if (letters >= 5) write(pen, `${text.slice(0, letters - 2)}…`, from, y, style);
}

function drawAxis(pen, width, height) {
  const step = TICKS_S.find((seconds) => seconds / secondsPerPx() > 90) ?? 86400;
  const { first } = bench.drive;
  box(pen, "#f3f5f7", 1, 0, 0, width, AXIS_PX);
  for (let tick = Math.ceil((bench.view.start - first) / step); first + tick * step <= bench.view.end; tick++) {
    const x = Math.round(xOf(first + tick * step));
    box(pen, RULE, 0.6, x, 0, 1, height);
    write(pen, clock(tick * step, Math.max(0, -Math.floor(Math.log10(step)))), x + 5, AXIS_PX / 2 + 1);
  }
}

function drawSpan(pen, span, height) {
  const [left, right] = extent(span);
  const [top, colour, isFaint] = [laneTop(span.kind), colourOf(span.label), isBackground(span)];
  if (span.kind === bench.kind && !isFaint && secondsPerPx() < 1)
    box(pen, colour, 0.13, left, CURVES_TOP_PX, right - left, height);
  if (!length(span)) {
    pen.fillStyle = colour;
    return pen.fill(new Path2D(`M${left - 5} ${top}h13l-5 11v${LABELS_PX - 11}h-3v${11 - LABELS_PX}z`));
  }
  const drawnPx = right - left - (right - left > 6 ? 1 : 0);
  box(pen, "#fff", isFaint ? 1 : 0, left, top, drawnPx, LABELS_PX);
  box(pen, colour, isFaint ? 0.13 : 1, left, top, drawnPx, LABELS_PX);
}

function nameSpan(pen, span, spans) {
  const style = isBackground(span) ? { size: 12 } : { size: 12, colour: inkOn(colourOf(span.label)), weight: 600 };
  // Where a shorter span covers this one's start, the name would seem to be that span's.
  const from = Math.max(span.start, bench.view.start);
  const covering = spans.filter(
    (it) => it.kind === span.kind && length(it) < length(span) && it.end > from && it.start < span.end,
  );
  const end = Math.min(span.end, ...covering.map(({ start }) => start));
  // A short event's name goes beside it, where that of the clean road after it would stand.
  const isCrowding = (it) =>
    it.kind === span.kind && !isBackground(it) && it.end <= from && xOf(it.start) > xOf(from) - 2 * NAME_PX;
  if (end >= from && !(isBackground(span) && spans.some(isCrowding)))
    caption(
      pen,
      readable(span.label),
      covering.length ? { ...span, end } : span,
      spans,
      laneTop(span.kind) + LABELS_PX / 2 + 1,
      style,
    );
}

function drawFinding(pen, finding, findings) {
  const [left, right] = extent(finding);
  const [top, colour] = [laneTop(finding.kind) + LABELS_PX + 1, colourOf(finding.predicted)];
  box(pen, colour, 0.28, left, top, Math.max(3, right - left - 1), FINDINGS_PX);
  box(pen, colour, 1, left, top, 2, FINDINGS_PX);
  const text = `${readable(finding.predicted)} ${percent(finding.confidence)}`;
  caption(pen, text, finding, findings, top + FINDINGS_PX / 2 + 1, { size: 11, colour: INK });
}

function drawSamples(pen, { times, values }, first, last, y) {
  pen.beginPath();
  for (let row = first; row < last; row++) {
    const isJoined = times[row] - times[row - 1] <= bench.drive.gap_s && !Number.isNaN(values[row - 1]);
    pen[isJoined ? "lineTo" : "moveTo"](xOf(times[row]), y(values[row]));
    if (last - first < plotPx / 7) pen.fillRect(xOf(times[row]) - 2, y(values[row]) - 2, 4, 4);
  }
  pen.stroke();
}

/** Gives what to write in the gutter. */
function drawCurve(pen, curve, top, height) {
  const { times, values, channel } = curve;
  const first = Math.max(0, rowAt(times, bench.view.start) - 1);
  const last = Math.min(times.length, rowAt(times, bench.view.end) + 1);
  let [low, high] = curve.extremes(first, last);
  if (low > high) [low, high] = [0, 0];
  const spare = Math.max(0, channel.least_range - (high - low)) / 2;
  const floor = ["speed", "shaking"].includes(channel.name) ? Math.max(0, low - spare) : low - spare;
  [low, high] = [floor, floor + high - low + 2 * spare];
  const y = (value) => top + 8 + ((high - value) / (high - low)) * (height - 16);
  box(pen, RULE, 1, 0, Math.round(top), GUTTER_PX + plotPx, 1);
  if (low < 0 && high > 0) box(pen, RULE, 0.7, GUTTER_PX, Math.round(y(0)), plotPx, 1);
  Object.assign(pen, { fillStyle: "#2b3d52", strokeStyle: "#2b3d52", lineWidth: 1.1, lineJoin: "bevel" });
  if (last - first < 2 * plotPx * devicePixelRatio) drawSamples(pen, curve, first, last, y);
  else drawEnvelope(pen, curve.envelope(bench.view, Math.round(plotPx * devicePixelRatio)), GUTTER_PX, y);
  const row = Math.min(rowAt(times, bench.cursor), times.length - 1);
  const isKnown = times[row] - bench.cursor <= bench.drive.gap_s && !Number.isNaN(values[row]);
  return { top, height, low, high, channel, now: isKnown ? values[row].toFixed(high - low < 20 ? 2 : 1) : "–" };
}

function drawFocus(pen, height) {
  const range = bench.marked ?? bench.dragged ?? bench.selected ?? bench.place;
  if (range && isInView(range)) {
    const [left, right] = extent(range, 6);
    const top = laneTop(range.kind ?? bench.kind);
    box(pen, BLUE, 0.09, left, AXIS_PX, right - left, height);
    for (const x of [left, right - 1]) box(pen, BLUE, 0.7, x, AXIS_PX, 1, height);
    pen.setLineDash(bench.marked ? [4, 3] : []);
    const tall = range === bench.place ? LABELS_PX + FINDINGS_PX + 3 : LABELS_PX + 2;
    Object.assign(pen, { strokeStyle: INK, lineWidth: 2 }).strokeRect(left - 1, top - 1, right - left + 1, tall);
    pen.setLineDash([]);
  }
  const x = Math.round(xOf(bench.cursor));
  box(pen, INK, 0.8, x, 0, 1, height);
  pen.fill(new Path2D(`M${x - 5} 0h11l-5.5 8z`));
}

function drawGutter(pen, height, rows) {
  box(pen, "#fff", 1, 0, 0, GUTTER_PX, height);
  box(pen, RULE, 1, GUTTER_PX - 1, 0, 1, height);
  for (const kind of KINDS) {
    const [top, isActive] = [laneTop(kind), kind === bench.kind];
    box(pen, BLUE, isActive ? 1 : 0, 0, top - 2, 3, LANE_PX - 2);
    write(pen, capital(kind), 14, top + LABELS_PX / 2, { colour: isActive ? INK : MUTED, weight: 600 });
    if (bench.found) write(pen, "model", 14, top + LABELS_PX + FINDINGS_PX / 2, { size: 11 });
  }
  for (const { top, height, low, high, channel, now } of rows) {
    const digits = high - low < 10 ? 1 : 0;
    write(pen, high.toFixed(digits), GUTTER_PX - 8, top + 11, { align: "right", size: 11 });
    write(pen, low.toFixed(digits), GUTTER_PX - 8, top + height - 9, { align: "right", size: 11 });
    write(pen, now, 14, top + height / 2 - 7, { colour: INK, weight: 600 });
    write(pen, channel.unit, 14, top + height / 2 + 7, { size: 11 });
    pen.font = "600 12px system-ui, sans-serif";
    box(pen, "#fff", 0.8, GUTTER_PX + 2, top + 3, pen.measureText(channel.title).width + 10, 17);
    write(pen, channel.title, GUTTER_PX + 7, top + 12, { weight: 600 });
  }
}

function drawTimeline() {
  const { pen, width, height } = prepare(canvas);
  plotPx = width - GUTTER_PX;
  if (plotPx < 1) return;
  drawAxis(pen, width, height);
  for (const kind of KINDS) box(pen, RULE, 0.7, 0, laneTop(kind) - 3, width, 1);
  const spans = bench.spans.map((span) => (span === bench.selected && bench.dragged) || span).filter(isInView);
  const findings = bench.found?.uncertain.filter(isInView) ?? [];
  for (const span of spans) drawSpan(pen, span, height);
  for (const span of spans) if (secondsPerPx() < 0.1 || length(span) > 30 * secondsPerPx()) nameSpan(pen, span, spans);
  for (const finding of findings) drawFinding(pen, finding, findings);
  const shares = bench.curves.map(({ channel }) => ({ vertical: 1.8, speed: 0.7 })[channel.name] ?? 1);
  const sharePx = (height - CURVES_TOP_PX) / shares.reduce((sum, share) => sum + share, 0);
  let top = CURVES_TOP_PX;
  const rows = bench.curves.map((curve, at) => {
    top += shares[at] * sharePx;
    return drawCurve(pen, curve, top - shares[at] * sharePx, shares[at] * sharePx);
  });
  drawFocus(pen, height);
  drawGutter(pen, height, rows);
}

on("moved", drawTimeline);
new ResizeObserver(moved).observe(canvas);
