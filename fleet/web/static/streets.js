// Kilometres of each class, by street.

import { bar, byId, dot, element, empty, fill } from "../common/dom.js";
import { km, number, readable } from "../common/words.js";
import { showBounds } from "./map.js";
import { network } from "./roads.js";
import { getJson } from "./server.js";

function entry(street, colours) {
  const kms = new Map(street.km);
  const parts = colours.map(([name, colour]) => ({ name, colour, km: kms.get(name) })).filter((part) => part.km > 0);
  const total = parts.reduce((sum, part) => sum + part.km, 0);
  return element(
    "button.row.street",
    { onclick: () => showBounds(network.boundsOf(street.name)) },
    element("span.title", element("h3", street.name || "Unnamed roads"), element("span.muted", km(total))),
    bar(parts.map((part) => [part.km, part.colour])),
    element(
      "span.shares.muted",
      parts.map((part) => element("span", dot(part.colour), `${readable(part.name)} ${km(part.km)}`)),
    ),
  );
}

export async function loadStreets() {
  const { streets, colours, more } = await getJson("streets", { search: byId("street-search").value });
  if (!colours.length) {
    return fill(
      "street-list",
      empty("No road network yet", ["Import one with ", element("code", "road-fleet import FILE"), "."]),
    );
  }
  fill(
    "street-list",
    streets.length
      ? element(
          "p.row.muted",
          "Streets with the most kilometres that are not smooth come first. Each direction of a two-way road counts half.",
        )
      : empty("No such street"),
    streets.map((street) => entry(street, colours)),
    more > 0 && element("p.row.muted", `Search to find the other ${number(more)}, or export them all.`),
  );
}

byId("street-search").oninput = loadStreets;
