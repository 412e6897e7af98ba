// The defects on the map: all that the repair list's filter lets through, in its order.

import { L, TILE_PX, canvasLayer, map } from "./map.js";

const NUMBERED = 20;
const MARGIN_PX = 16;
let pins = [];

const radiusOf = (pin, zoom) =>
  pin.rank <= NUMBERED ? 11 : (pin.urgent ? 1.4 : 1) * Math.min(5, Math.max(1.2, zoom - 11.5));

function draw(context, pin, { x, y }, zoom) {
  const numbered = pin.rank <= NUMBERED;
  context.beginPath();
  context.arc(x, y, radiusOf(pin, zoom), 0, 2 * Math.PI);
  const hollow = numbered && !pin.urgent;
  context.fillStyle = hollow ? "#fff" : pin.colour;
  context.fill();
  context.strokeStyle = hollow ? pin.colour : pin.urgent && !numbered ? "#1d2733" : "#fff";
  context.lineWidth = hollow ? 3 : 1.2;
  if (numbered || zoom >= 14) context.stroke();
  context.fillStyle = hollow ? "#1d2733" : "#fff";
  if (numbered) context.fillText(pin.rank, x, y + 0.5);
}

const layer = canvasLayer("pins", (context, corner, zoom) => {
  Object.assign(context, {
    font: "700 11px system-ui, sans-serif",
    textAlign: "center",
    textBaseline: "middle",
  });
  const [scale, reach] = [2 ** zoom, TILE_PX / 2 + MARGIN_PX];
  for (const pin of pins.toReversed()) {
    const [x, y] = [pin.point.x * scale - corner.x, pin.point.y * scale - corner.y];
    if (Math.abs(x - TILE_PX / 2) < reach && Math.abs(y - TILE_PX / 2) < reach) draw(context, pin, { x, y }, zoom);
  }
});

export function showPins(rows, colours) {
  pins = rows.map(([id, lat, lon, label, urgent], index) => {
    return {
      id,
      lat,
      lon,
      urgent,
      rank: index + 1,
      colour: colours[label],
      point: map.project([lat, lon], 0),
    };
  });
  layer.redraw();
}

export const pinBounds = () => pins.length > 0 && L.latLngBounds(pins.map(({ lat, lon }) => [lat, lon]));

export function pinAt(latLng) {
  const [point, zoom] = [map.project(latLng), map.getZoom()];
  return pins.find((pin) => pin.point.multiplyBy(2 ** zoom).distanceTo(point) <= radiusOf(pin, zoom) + 2);
}

const halo = L.circleMarker([0, 0], {
  pane: "pins",
  radius: 19,
  color: "#1d2733",
  weight: 2,
  fill: false,
  interactive: false,
});

export function highlight(defect) {
  if (defect) halo.setLatLng([defect.lat, defect.lon]).addTo(map);
  else halo.remove();
}
