import { leaflet as L } from "../leaflet/index.js";
import { checkbox } from "./dom.js";

export { L };
const TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png";

/** It asks nothing of the network until the user ticks its box. */
export function makeMap(id) {
  const map = L.map(id, { preferCanvas: true, keyboard: false, zoomSnap: 0.25, maxZoom: 20 }).setView([0, 0], 2);
  const tiles = L.tileLayer(TILES, {
    maxNativeZoom: 19,
    maxZoom: 20,
    opacity: 0.55,
    attribution: "© OpenStreetMap contributors",
  });
  const show = (on) => {
    localStorage.tiles = on ? "on" : "";
    return on ? tiles.addTo(map) : tiles.remove();
  };
  const box = checkbox(Boolean(localStorage.tiles), show, " Streets (online)");
  Object.assign(box, { className: "tiles", title: "OpenStreetMap will learn which area you look at." });
  L.DomEvent.disableClickPropagation(box);
  Object.assign(L.control(), { onAdd: () => box }).addTo(map);
  L.control.scale({ imperial: false }).addTo(map);
  show(Boolean(localStorage.tiles));
  new ResizeObserver(([{ contentRect }]) => contentRect.width && map.invalidateSize()).observe(map.getContainer());
  return map;
}

export function fit(map, points) {
  map.invalidateSize();
  if (points.length) map.fitBounds(L.latLngBounds(points), { padding: [24, 24], maxZoom: 18, animate: false });
}
