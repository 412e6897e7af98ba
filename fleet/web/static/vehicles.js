// Each vehicle's last contact, model and health. Never its position.

import { element, empty, facts, fill } from "../common/dom.js";
import { duration, number, percent } from "../common/words.js";
import { getJson } from "./server.js";

function entry(vehicle) {
  return element(
    "div.row.vehicle",
    element(
      "div.title",
      element("h3", vehicle.name),
      element(vehicle.problems.length ? "span.tag.bad" : "span.tag", vehicle.health),
    ),
    vehicle.problems.map((problem) => element("p.note.bad", problem)),
    facts(
      ["Last contact", vehicle.silent_s === null ? "None over the network" : `${duration(vehicle.silent_s)} ago`],
      ["Model", vehicle.model ?? "Not reported"],
      ["Software", vehicle.software],
      ["Drives", number(vehicle.drives)],
      ["Agreement", vehicle.agreement !== null && `${percent(vehicle.agreement)} with the other vehicles`],
      ["Roughness", vehicle.scale !== null && `Reads ${number(vehicle.scale, 2)} times the fleet's scale`],
      ["Waiting to send", vehicle.unsent > 0 && `${number(vehicle.unsent)} findings`],
      ["Not mapped", vehicle.undated > 0 && `${number(vehicle.undated)} findings with no GPS time`],
      ["Set aside", vehicle.set_aside > 0 && `${number(vehicle.set_aside)} unreadable messages`],
    ),
  );
}

export async function loadVehicles() {
  const vehicles = await getJson("vehicles");
  const tab = document.querySelector('[aria-controls="vehicles"]');
  tab.classList.toggle(
    "attention",
    vehicles.some((vehicle) => vehicle.problems.length),
  );
  fill(
    "vehicles",
    vehicles.map(entry),
    !vehicles.length &&
      empty("No vehicles yet", [
        "Add one with ",
        element("code", "road-fleet enroll NAME"),
        ", or load a classified drive with ",
        element("code", "road-fleet import FILE.jsonl"),
        ".",
      ]),
  );
}
