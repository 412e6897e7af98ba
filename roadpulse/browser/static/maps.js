// What every map does alike. Leaflet is passed in, since a saved page cannot import it by its path.

export const OPENSTREETMAP = "https://tile.openstreetmap.org/{z}/{x}/{y}.png";

/** It asks nothing of the network until `showTiles` gets a server's address. An empty one takes them away. */
export function baseMap(L, id, options) {
  const map = L.map(id, { maxZoom: 20, ...options });
  L.control.scale({ imperial: false }).addTo(map);
  let tiles;

  function showTiles(url) {
    const attribution = url.includes("openstreetmap") ? "© OpenStreetMap contributors" : "";
    tiles?.remove();
    if (url) tiles = L.tileLayer(url, { maxNativeZoom: 19, maxZoom: 20, opacity: 0.5, attribution }).addTo(map);
  }

  return { map, showTiles };
}

export const fit = (map, bounds, options) =>
  map.fitBounds(bounds, { padding: [30, 30], maxZoom: 18, animate: false, ...options });

/** The tile server that a box names. If it is mistyped, the box says so and there is none. */
export function tilesIn(box) {
  const isRight =
    !box.value || (/^https?:\/\//.test(box.value) && [..."zx"].every((it) => box.value.includes(`{${it}}`)));
  box.setCustomValidity(isRight ? "" : "Give an address like https://HOST/{z}/{x}/{y}.png");
  return box.reportValidity() ? box.value : "";
}
