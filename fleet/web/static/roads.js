// The coloured roads and their legend.

import { byId, element, fill, tabs } from "../common/dom.js";
import { capital, km, readable } from "../common/words.js";
import { TILE_PX, addCredit, canvasLayer, map } from "./map.js";
import { Network, SIDE_BY_SIDE_ZOOM, widthAt } from "./network.js";
import { getPacked } from "./server.js";
import { nameStreets } from "./street-names.js";

const MARGIN_PX = 12;
const BATCH = 100; // browsers stroke many short paths much faster than one long one
const SECOND_OF_PAIR = 2;
const UNSURE = 128; // added to a segment's place in the legend

export let network = null;
let condition = null;
let mode = "surface";

function stroke(context, rows, code, corner, zoom) {
  const { colour, style } = condition.legends[mode][code % UNSURE];
  const width = widthAt(zoom);
  context.strokeStyle = colour;
  context.lineWidth = Math.max(1, width * { solid: 1, dashed: 0.6, thin: 0.4 }[code >= UNSURE ? "thin" : style]);
  context.setLineDash(style === "dashed" && zoom >= 15 ? [1.6 * width, width] : []);
  context.lineCap = style === "solid" && zoom >= 15 ? "round" : "butt";
  context.lineJoin = "round";
  for (let first = 0; first < rows.length; first += BATCH) {
    context.beginPath();
    for (const row of rows.slice(first, first + BATCH)) network.trace(row, context, corner, zoom);
    context.stroke();
  }
}

const layer = canvasLayer("roads", (context, corner, zoom) => {
  if (!network) return;
  const [codes, groups] = [condition[mode], []];
  const size = TILE_PX + 2 * MARGIN_PX;
  for (const row of network.within(corner.subtract([MARGIN_PX, MARGIN_PX]), size, size, zoom)) {
    const hidden = zoom < SIDE_BY_SIDE_ZOOM && network.twin[row] === SECOND_OF_PAIR && codes[row - 1] === codes[row];
    if (!hidden) (groups[codes[row]] ??= []).push(row);
  }
  // Where two directions overlap, what comes later in the legend is on top.
  condition.legends[mode].forEach((_, place) => {
    for (const code of [place + UNSURE, place]) if (groups[code]) stroke(context, groups[code], code, corner, zoom);
  });
});

function key(name, colour, style, length) {
  const line = element(`span.line.${style}`, { style: { borderColor: colour } });
  return element("div.key", line, element("span.name", capital(readable(name))), element("span.muted", length));
}

function setMode(name) {
  mode = name;
  show();
}

function show() {
  const modes = Object.keys(condition.legends).map((name) => [name, capital(name)]);
  fill("modes", tabs(modes, mode, setMode));
  byId("modes").hidden = !network;
  const entries = (condition.legends[mode] ?? []).filter((entry) => entry.km > 0);
  const [known, unknown] = [true, false].map((solid) => entries.filter((entry) => (entry.style === "solid") === solid));
  const keyOf = (entry) => key(entry.name, entry.colour, entry.style, km(entry.km));
  const unsure =
    mode === "surface" && known.length > 0 && key(`Thin: under ${condition.sure} sure`, known[0].colour, "thin", "");
  fill("keys", known.map(keyOf), unsure, unknown.reverse().map(keyOf));
  layer.redraw();
}

/** `prepare` runs first, so that the map is in its place before the roads are drawn. */
export async function loadRoads(prepare) {
  const [fresh, shapes] = await Promise.all([getPacked("condition"), !condition && getPacked("network")]);
  prepare(fresh);
  if (fresh.network !== (network?.id ?? null)) {
    const fields = shapes || (await getPacked("network"));
    if (fields.id !== fresh.network) return loadRoads(prepare); // one was imported meanwhile
    network = new Network(fields);
    addCredit(network.credit);
  }
  condition = fresh;
  show();
  nameStreets(network);
}

map.on("moveend", () => nameStreets(network));
