import { leaflet as L } from "leaflet";

const overlays = JSON.parse(document.getElementById("overlays").textContent);
const map = L.map("map", { preferCanvas: true, zoomSnap: 0.25, maxZoom: 20 });
const AREA_M = 50_000; // drives further apart are shown one area at a time
const areas = [];
let unplaced = 0;

// Labels are the user's own words, so they are only ever set as text.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const readable = (name) => name.replaceAll("_", " ");

function popup(group, points, lines) {
  const [lat, lon] = points[points.length >> 1];
  const href = `https://www.openstreetmap.org/?mlat=${lat}&mlon=${lon}#map=18/${lat}/${lon}`;
  return element(
    "div",
    {},
    element("strong", {}, readable(group.name)),
    ...lines.map((line) => element("p", {}, line)),
    element("a", { href, target: "_blank", rel: "noreferrer" }, "See this place on OpenStreetMap"),
  );
}

function addToArea(points) {
  let area = areas.find(({ bounds }) => map.distance(bounds.getCenter(), points[0]) < AREA_M);
  if (!area) areas.push((area = { bounds: L.latLngBounds(points), count: 0 }));
  area.bounds.extend(points);
  area.count += 1;
}

const show = (area) => map.fitBounds(area.bounds, { padding: [30, 30], maxZoom: 18, animate: false });

function shape(overlay, group, [points, lines]) {
  const interactive = !overlay.backdrop;
  const drawn =
    points.length > 1
      ? L.polyline(points, { color: group.colour, weight: overlay.backdrop ? 2 : 6, interactive })
      : L.circleMarker(points[0], { radius: 6, color: "#fff", weight: 1.5, fillColor: group.colour, fillOpacity: 1 });
  addToArea(points);
  return drawn.bindPopup(() => popup(group, points, lines));
}

function legendEntry(group) {
  const lengthM = (points) => points.slice(1).reduce((sum, to, at) => sum + map.distance(points[at], to), 0);
  const metres = group.marks.reduce((sum, [points]) => sum + lengthM(points), 0);
  const swatch = element("span", { className: metres ? "line" : "dot" });
  swatch.style.background = group.colour;
  return element(
    "div",
    { className: "entry" },
    swatch,
    element("span", { className: "name" }, readable(group.name)),
    element("span", { className: "amount" }, metres ? `${(metres / 1000).toFixed(1)} km` : group.marks.length),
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
  overlay.box = element("input", { type: "checkbox", checked: overlay.shown, onchange: () => toggle(overlay) });
  const heading = element("label", {}, overlay.box, overlay.title);
  document.getElementById("legend").prepend(element("section", {}, heading, ...overlay.groups.map(legendEntry)));
}

areas.sort((a, b) => b.count - a.count);
if (areas.length) show(areas[0]);
else map.setView([0, 0], 2);
if (areas.length > 1) {
  const buttons = areas.map((area, at) => element("button", { onclick: () => show(area) }, `Area ${at + 1}`));
  document.getElementById("legend").append(element("section", {}, ...buttons));
}
L.control.scale({ imperial: false }).addTo(map);
redraw();

Object.assign(document.getElementById("unplaced"), {
  hidden: areas.length > 0 && !unplaced,
  textContent: areas.length
    ? `${unplaced} with no position are not drawn.`
    : "Nothing here has a position. Record with GPS to get a map.",
});

const tiles = L.tileLayer("", { maxNativeZoom: 19, maxZoom: 20, opacity: 0.6 });
document.getElementById("tiles").onchange = ({ target }) =>
  target.value ? tiles.setUrl(target.value).addTo(map) : tiles.remove();
