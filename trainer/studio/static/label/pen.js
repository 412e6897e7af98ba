// Strokes that the timeline and the overview share.

export const [INK, MUTED, RULE, BLUE] = ["#1d2733", "#55616e", "#dde2e8", "#0072b2"];

export function prepare(surface) {
  const [width, height] = [surface.clientWidth, surface.clientHeight];
  const [columns, rows] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (surface.width !== columns || surface.height !== rows) Object.assign(surface, { width: columns, height: rows });
  const pen = surface.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.textBaseline = "middle";
  return { pen, width, height };
}

export function box(pen, colour, alpha, ...rectangle) {
  Object.assign(pen, { fillStyle: colour, globalAlpha: alpha }).fillRect(...rectangle);
  pen.globalAlpha = 1;
}

export function write(pen, text, x, y, { colour = MUTED, align = "left", weight = 400, size = 12 } = {}) {
  Object.assign(pen, {
    fillStyle: colour,
    textAlign: align,
    font: `${weight} ${size}px system-ui, sans-serif`,
  }).fillText(text, x, y);
}

export function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 135 ? INK : "#fff";
}

export function drawEnvelope(pen, columns, left, y) {
  const step = 1 / devicePixelRatio;
  columns.forEach(([low, high], at) => {
    // Reaching to the column before keeps a steep curve in one piece.
    const [lowBefore, highBefore] = columns[at - 1]?.[0] <= columns[at - 1]?.[1] ? columns[at - 1] : [low, high];
    const [top, bottom] = [y(Math.max(high, lowBefore)), y(Math.min(low, highBefore))];
    if (low <= high) pen.fillRect(left + at * step, top - 0.5, step, bottom - top + 1);
  });
}
