import { byId, element } from "../common/dom.js";
import { OPENSTREETMAP, baseMap, fit, tilesIn } from "../common/maps.js";
import { leaflet as L } from "../leaflet/index.js";

export { L };
export const TILE_PX = 512;
const isNarrow = matchMedia("(max-width: 800px)").matches;
export const { map, showTiles } = baseMap(L, "map", { minZoom: 2, fadeAnimation: false });
map.createPane("roads").style.zIndex = 300;
map.createPane("pins").style.zIndex = 620; // above the street names

/** Clear of the legend, if that is open. */
export function showBounds(bounds) {
  const { open, offsetWidth } = byId("legend");
  fit(map, bounds, { paddingBottomRight: [30 + (open && !isNarrow ? offsetWidth : 0), 30] });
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

export const addCredit = (text) => map.attributionControl.addAttribution(element("span", text).innerHTML);

byId("legend").open = !isNarrow;
byId("tiles-on").checked = Boolean(localStorage.tiles);
byId("tiles").value = localStorage.tiles || OPENSTREETMAP;
byId("tiles-on").onchange = byId("tiles").onchange = () =>
  showTiles((localStorage.tiles = byId("tiles-on").checked ? tilesIn(byId("tiles")) : ""));
showTiles(localStorage.tiles ?? "");
