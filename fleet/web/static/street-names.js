// Street names on the map, so that one can find the way without a background map.

import { element } from "../common/dom.js";
import { L, map } from "./map.js";
import { widthAt } from "./network.js";

const FIRST_ZOOM = 15;
const LETTER_PX = 6.5;
const CELL_PX = 24;
const names = L.layerGroup().addTo(map);

/** The grid cells that a name would cover. */
function cells(middle, angle, letters) {
  const steps = Math.ceil((letters * LETTER_PX) / CELL_PX) + 1;
  return Array.from({ length: 2 * steps + 1 }, (_, step) => {
    const px = ((step - steps) * CELL_PX) / 2;
    return `${middle
      .add([px * Math.cos(angle), px * Math.sin(angle)])
      .divideBy(CELL_PX)
      .floor()}`;
  });
}

export function nameStreets(network) {
  if (!network) return;
  names.clearLayers();
  if (map.getZoom() < FIRST_ZOOM) return;
  const view = map.getPixelBounds().pad(-0.04);
  const streets = Map.groupBy(
    network.within(view.min, view.getSize().x, view.getSize().y, map.getZoom()),
    (row) => network.street[row],
  );
  const taken = new Set();
  for (const [street, rows] of [...streets].sort((one, other) => other[1].length - one[1].length)) {
    const name = network.streets[street];
    const extent = L.bounds([...network.line(rows[0]), ...network.line(rows.at(-1))]).getSize();
    const fits = name && (rows.length > 20 || Math.hypot(extent.x, extent.y) > LETTER_PX * name.length);
    for (const share of fits ? [0.5, 0.3, 0.7] : []) {
      const line = network.line(rows[Math.floor(share * rows.length)]);
      const [middle, span] = [line[0].add(line.at(-1)).divideBy(2), line.at(-1).subtract(line[0])];
      const angle = Math.atan(span.y / span.x) || 0;
      const covered = cells(middle, angle, name.length);
      if (covered.some((cell) => taken.has(cell))) continue;
      covered.forEach((cell) => taken.add(cell));
      const transform = `translate(-50%, -50%) rotate(${angle}rad) translateY(-${widthAt(map.getZoom()) + 8}px)`;
      const html = element("span", { style: { transform } }, name);
      const icon = L.divIcon({ className: "street-name", html, iconSize: [0, 0] });
      L.marker(map.unproject(middle), { icon, interactive: false, keyboard: false }).addTo(names);
      break;
    }
  }
}
