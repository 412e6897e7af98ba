// The strip that shows the whole drive, and the part of it that is in view.
import { byId } from "../../common/dom.js";
import { bench, centreOn, colourOf, isBackground, on, seek } from "./bench.js";
import { BLUE, INK, box, drawEnvelope, prepare } from "./pen.js";

const overview = byId("overview");
let whole = {};

function drawOverview() {
  const { pen, width, height } = prepare(overview);
  const { first, last } = bench.drive;
  const [curve, columns] = [bench.curves[0], Math.round(width * devicePixelRatio)];
  const x = (time) => ((time - first) / (last - first)) * width;
  if (curve && width) {
    if (whole.curve !== curve || whole.columns.length !== columns) {
      whole = {
        curve,
        columns: curve.envelope({ start: first, end: last }, columns),
        extremes: curve.extremes(0, curve.values.length),
      };
    }
    const [low, high] = whole.extremes;
    pen.fillStyle = "#9aa3ad";
    drawEnvelope(pen, whole.columns, 0, (value) => 2 + ((high - value) / (high - low || 1)) * (height - 12));
  }
  for (const span of bench.spans.filter(({ kind }) => kind === bench.kind)) {
    box(
      pen,
      colourOf(span.label),
      isBackground(span) ? 0.15 : 1,
      x(span.start),
      height - 7,
      Math.max(1.5, x(span.end) - x(span.start)),
      7,
    );
  }
  const frame = [x(bench.view.start), 1, Math.max(3, x(bench.view.end) - x(bench.view.start)), height - 2];
  box(pen, BLUE, 0.12, ...frame);
  Object.assign(pen, { strokeStyle: BLUE, lineWidth: 1.5 }).strokeRect(...frame);
  box(pen, INK, 1, x(bench.cursor), 0, 1, height);
}

overview.onpointerdown = overview.onpointermove = (event) => {
  if (!event.buttons) return;
  overview.setPointerCapture(event.pointerId);
  const { first, last } = bench.drive;
  const time = first + ((last - first) * event.offsetX) / overview.clientWidth;
  centreOn(time);
  seek(time);
};
on("moved", drawOverview);
