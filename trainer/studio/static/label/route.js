// The drive on the map, with the labels and findings of the kind in hand.
import { element } from "../../common/dom.js";
import { L, fitPoints, makeMap } from "../map.js";
import { bench, centreOn, colourOf, isBackground, middle, on, seek } from "./bench.js";
import { rowAt } from "./curves.js";

const [NEAR_PX, SAME_ROAD_PX, TRACK_GAP_S, STREET_ZOOM] = [40, 6, 3, 16];
let map, marks, halo, car, notice;
let drawn = {};

function pointAt(time) {
  const { time: times, lat, lon } = bench.drive.track;
  const after = Math.min(rowAt(times, time), times.length - 1);
  const before = Math.max(after - 1, 0);
  const step = times[after] - times[before];
  if (lat[before] === null || lat[after] === null) return null;
  const share = step && step < TRACK_GAP_S ? Math.min(1, (time - times[before]) / step) : 1;
  return [lat, lon].map((degrees) => degrees[before] + share * (degrees[after] - degrees[before]));
}

/** One line for each unbroken run of positions. */
function linesOf({ start, end }) {
  const { time, lat, lon } = bench.drive.track;
  const lines = [[]];
  for (let row = Math.max(0, rowAt(time, start) - 1); row <= Math.min(rowAt(time, end), time.length - 1); row++) {
    if (lat[row] === null || time[row] - time[row - 1] > TRACK_GAP_S) lines.push([]);
    if (lat[row] !== null) lines.at(-1).push([lat[row], lon[row]]);
  }
  return lines.filter((line) => line.length);
}

/** Where the road was driven more than once, the pass nearest in time to the cursor. */
function goToClick({ containerPoint }) {
  const { time, lat, lon } = bench.drive.track;
  const distances = time.map((_, row) =>
    lat[row] === null ? Infinity : map.latLngToContainerPoint([lat[row], lon[row]]).distanceTo(containerPoint),
  );
  const least = distances.reduce((a, b) => Math.min(a, b));
  if (least > NEAR_PX) return;
  const isNear = (row) => distances[row] <= least + SAME_ROAD_PX;
  const passes = []; // each one's closest row
  distances.forEach((distance, row) => {
    if (isNear(row) && !isNear(row - 1)) passes.push(row);
    else if (isNear(row) && distance < distances[passes.at(-1)]) passes[passes.length - 1] = row;
  });
  const [nearest] = passes
    .map((row) => time[row])
    .sort((a, b) => Math.abs(a - bench.cursor) - Math.abs(b - bench.cursor));
  centreOn(nearest);
  seek(nearest);
}

function start() {
  map = makeMap("route").on("click", goToClick);
  map.createPane("halo").style.zIndex = 390;
  halo = L.polyline([], {
    renderer: L.svg({ pane: "halo" }),
    color: "#56b4e9",
    opacity: 0.4,
    weight: 18,
    interactive: false,
  }).addTo(map);
  marks = L.layerGroup().addTo(map);
  car = L.marker([0, 0], {
    icon: L.divIcon({ className: "car", iconSize: [14, 14] }),
    interactive: false,
    keyboard: false,
  });
  notice = Object.assign(L.control({ position: "bottomright" }), {
    onAdd: () => element("p.note", "This drive has no positions."),
  });
}

function drawMarks() {
  if (!map) start();
  const { drive, spans, kind, found, review } = bench;
  if (Object.entries({ drive, spans, kind, found, review }).every(([name, value]) => drawn[name] === value)) return;
  const whole = linesOf({ start: drive.first, end: drive.last });
  if (drive !== drawn.drive) fitPoints(map, whole.flat());
  drawn = { drive, spans, kind, found, review };
  if (whole.length) notice.remove();
  else notice.addTo(map);
  marks.clearLayers();
  const line = (lines, color, weight) => L.polyline(lines, { color, weight, interactive: false }).addTo(marks);
  const circle = (range, style) => {
    const point = pointAt(middle(range));
    if (point) L.circleMarker(point, { interactive: false, ...style }).addTo(marks);
  };
  line(whole, "#9aa3ad", 3);
  for (const finding of found?.uncertain.filter((it) => it.kind === kind) ?? []) {
    if (kind === "surface") line(linesOf(finding), colourOf(finding.predicted), 3);
    else circle(finding, { radius: 7, color: colourOf(finding.predicted), weight: 1.5, fill: false });
  }
  for (const span of spans.filter((it) => it.kind === kind && !isBackground(it))) {
    if (kind === "surface") line(linesOf(span), colourOf(span.label), 7);
    else circle(span, { radius: 5, color: "#fff", weight: 1, fillColor: colourOf(span.label), fillOpacity: 1 });
  }
  for (const place of review?.back ? review.places.filter((it) => it.drive === bench.key) : []) {
    circle(place, { radius: 11, color: "#1d2733", weight: 1.5, fill: false });
  }
}

let followed = {};

function follow() {
  const { view, cursor, drive, place } = bench;
  if (!map) return;
  const isWhole = view.end - view.start >= drive.last - drive.first;
  if (view !== followed.view) halo.setLatLngs(isWhole ? [] : linesOf(view));
  if (isWhole && !followed.isWhole) fitPoints(map, linesOf(view).flat());
  const point = pointAt(cursor);
  if (point && place && place !== followed.place)
    map.setView(point, Math.max(map.getZoom(), STREET_ZOOM), { animate: false });
  if (point) car.setLatLng(point).addTo(map);
  else car.remove();
  if (point && cursor !== followed.cursor && !map.getBounds().pad(-0.03).contains(point))
    map.panTo(point, { animate: false });
  followed = { view, cursor, place, isWhole };
}

on("changed", drawMarks);
on("moved", follow);
