import { byId, checkbox, element, fill, offer, placeLink } from "dom";
import { leaflet as L } from "leaflet";
import { baseMap, fit, tilesIn } from "maps";
import { count, km, number, readable } from "words";

const AREA_M = 50_000; // drives further apart are shown one area at a time
const overlays = JSON.parse(byId("overlays").textContent);
const { map, showTiles } = baseMap(L, "map", { preferCanvas: true, zoomSnap: 0.25 });
const areas = [];
let unplaced = 0;

const popup = (group, points, lines) =>
  element(
    "div",
    element("strong", readable(group.name)),
    lines.map((line) => element("p", line)),
    placeLink(...points[points.length >> 1], "See this place on OpenStreetMap"),
  );

function addToArea(points, overlay) {
  let area = areas.find(({ bounds }) => map.distance(bounds.getCenter(), points[0]) < AREA_M);
  if (!area) areas.push((area = { bounds: L.latLngBounds(points), all: 0, shown: 0 }));
  area.bounds.extend(points);
  area.all += !overlay.backdrop;
  area.shown += !overlay.backdrop && overlay.shown;
}

function areaName({ bounds, all }) {
  const { lat, lng } = bounds.getCenter();
  return `Near ${lat.toFixed(1)}, ${lng.toFixed(1)}: ${count(all, "finding")}`;
}

function shape(overlay, group, [points, lines]) {
  const interactive = !overlay.backdrop;
  const drawn =
    points.length > 1
      ? L.polyline(points, { color: group.colour, weight: overlay.backdrop ? 2 : 6, interactive })
      : L.circleMarker(points[0], { radius: 6, color: "#fff", weight: 1.5, fillColor: group.colour, fillOpacity: 1 });
  addToArea(points, overlay);
  return drawn.bindPopup(() => popup(group, points, lines));
}

function legendEntry(group) {
  const lengthM = (points) => points.slice(1).reduce((sum, to, at) => sum + map.distance(points[at], to), 0);
  const metres = group.marks.reduce((sum, [points]) => sum + lengthM(points), 0);
  return element(
    "div.entry",
    element(metres ? "span.line" : "span.dot", { style: { background: group.colour } }),
    element("span.name", readable(group.name)),
    element("span.muted", metres ? km(metres / 1000) : number(group.marks.length)),
  );
}

function redraw() {
  for (const overlay of overlays) {
    overlay.layer.remove();
    if (overlay.box.checked) overlay.layer.addTo(map);
  }
}

function toggle(overlay) {
  for (const other of overlays) {
    if (other !== overlay && overlay.rival && other.rival === overlay.rival) other.box.checked = false;
  }
  redraw();
}

for (const overlay of overlays) {
  overlay.layer = L.layerGroup();
  for (const group of overlay.groups) {
    for (const mark of group.marks) {
      if (mark[0].length) overlay.layer.addLayer(shape(overlay, group, mark));
      else if (!overlay.backdrop) unplaced += 1;
    }
  }
  const heading = checkbox(overlay.shown, () => toggle(overlay), overlay.title);
  overlay.box = heading.control;
  byId("legend").prepend(element("section", heading, overlay.groups.map(legendEntry)));
}

areas.sort((a, b) => b.shown - a.shown);
if (areas.length) fit(map, areas[0].bounds);
else map.setView([0, 0], 2);
redraw();

offer(byId("areas"), [...areas.map(areaName).entries()]).hidden = areas.length < 2;
byId("areas").onchange = ({ target }) => fit(map, areas[target.value].bounds);
byId("unplaced").hidden = areas.length > 0 && !unplaced;
fill(
  "unplaced",
  areas.length
    ? `Not drawn: ${count(unplaced, "finding")} with no position.`
    : "Nothing here has a position. Record with GPS to get a map.",
);
byId("tiles").onchange = ({ target }) => showTiles(tilesIn(target));
