import { checkbox } from "../common/dom.js";
import { OPENSTREETMAP, baseMap, fit } from "../common/maps.js";
import { leaflet as L } from "../leaflet/index.js";

export { L };

export function makeMap(id, options) {
  const { map, showTiles } = baseMap(L, id, { preferCanvas: true, keyboard: false, zoomSnap: 0.25, ...options });
  map.setView([0, 0], 2);
  const show = (on) => showTiles((localStorage.tiles = on ? OPENSTREETMAP : ""));
  const box = checkbox(Boolean(localStorage.tiles), show, " Streets (online)");
  Object.assign(box, { className: "tiles", title: "OpenStreetMap will learn which area you look at." });
  L.DomEvent.disableClickPropagation(box);
  Object.assign(L.control(), { onAdd: () => box }).addTo(map);
  show(Boolean(localStorage.tiles));
  new ResizeObserver(([{ contentRect }]) => contentRect.width && map.invalidateSize()).observe(map.getContainer());
  return map;
}

export function fitPoints(map, points) {
  map.invalidateSize();
  if (points.length) fit(map, L.latLngBounds(points));
}
