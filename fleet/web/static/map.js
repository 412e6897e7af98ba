import { leaflet as L } from "../leaflet/index.js";
import { byId } from "./dom.js";

export { L };
export const TILE_PX = 512;
export const map = L.map("map", { minZoom: 2, maxZoom: 20, fadeAnimation: false });
map.createPane("roads").style.zIndex = 300;
map.createPane("pins").style.zIndex = 620; // above the street names
L.control.scale({ imperial: false }).addTo(map);

export function fit(bounds) {
  map.fitBounds(bounds, { padding: [40, 40], maxZoom: 18, animate: false });
}

/** `draw` gets a context whose origin is the tile's corner, that corner in the world's pixels, and the zoom. */
export function canvasLayer(pane, draw) {
  const layer = L.gridLayer({ tileSize: TILE_PX, pane, maxZoom: 20, updateWhenZooming: false });
  layer.createTile = ({ x, y, z }) => {
    const canvas = document.createElement("canvas");
    canvas.width = canvas.height = Math.round(TILE_PX * devicePixelRatio);
    const context = canvas.getContext("2d", { willReadFrequently: true }); // keeps many short lines off a weak GPU
    context.scale(canvas.width / TILE_PX, canvas.width / TILE_PX);
    draw(context, L.point(x * TILE_PX, y * TILE_PX), z);
    return canvas;
  };
  return layer.addTo(map);
}

export function addCredit(text) {
  const holder = document.createElement("span");
  holder.textContent = text;
  map.attributionControl.addAttribution(holder.innerHTML);
}

let tiles;

function showTiles() {
  const url = byId("tiles").value;
  const attribution = url.includes("openstreetmap") ? "© OpenStreetMap contributors" : "";
  tiles?.remove();
  localStorage.tiles = byId("tiles-on").checked ? url : "";
  if (localStorage.tiles) {
    tiles = L.tileLayer(url, { maxNativeZoom: 19, maxZoom: 20, opacity: 0.45, attribution }).addTo(map);
  }
}

byId("tiles-on").checked = Boolean(localStorage.tiles);
byId("tiles").value = localStorage.tiles || byId("tiles").value;
byId("tiles-on").onchange = byId("tiles").onchange = showTiles;
showTiles();
