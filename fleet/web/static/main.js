import { byId, closeMenus, element, fill } from "../common/dom.js";
import { onFailure } from "../common/server.js";
import { day } from "../common/words.js";
import { map, showBounds } from "./map.js";
import { pinAt, pinBounds } from "./pins.js";
import { choose, loadRepairs } from "./repairs.js";
import { loadRoads, network } from "./roads.js";
import { showSegment } from "./segment.js";
import { address, isPast } from "./server.js";
import { loadStreets } from "./streets.js";
import { loadVehicles } from "./vehicles.js";

const REFRESH_MS = 60_000;
const CLICK_PX = 10;
const tabs = document.querySelectorAll('[role="tab"]');
let placed = false;

function openTab(name) {
  for (const tab of tabs) {
    const panel = tab.getAttribute("aria-controls");
    tab.ariaSelected = panel === name;
    byId(panel).hidden = panel !== name;
  }
  if (name === "streets") loadStreets();
}

function place(bounds) {
  if (bounds && !placed) showBounds(bounds);
  placed ||= Boolean(bounds);
}

function notice({ network, last_driven, all_stale }) {
  if (!network) {
    return [
      element("h2", "No road network yet"),
      element(
        "p",
        "Every finding is kept, and defects are shown. For street names and road condition, import an OpenStreetMap extract or the city's centrelines:",
      ),
      element("code", "road-fleet import city.osm.pbf"),
    ];
  }
  if (!last_driven)
    return [
      element(
        "p",
        isPast() ? "No road had been driven by this date." : "No drive has been matched to these roads yet.",
      ),
    ];
  if (!all_stale) return [];
  return [
    element("p", `No road has been driven since ${day(last_driven)}.`),
    element("button", { onclick: () => setDate(last_driven) }, "Show that day"),
  ];
}

async function load() {
  const input = byId("date");
  const today = new Date().toLocaleDateString("sv"); // Swedish dates are ISO 8601
  if (!input.value || input.value === input.max) input.value = today;
  input.max = today;
  document.body.ariaBusy = true;
  byId("today").hidden = !isPast();
  document.querySelector("header").classList.toggle("past", isPast());
  history.replaceState(null, "", isPast() ? `#${input.value}` : location.pathname);
  for (const link of document.querySelectorAll("#export a")) link.href = address(`export/${link.dataset.path}`);

  const roads = loadRoads((condition) => {
    place(condition.bounds);
    for (const link of document.querySelectorAll(".needs-network")) link.hidden = !condition.network;
    fill("notice", notice(condition));
    byId("notice").hidden = !byId("notice").hasChildNodes();
  });
  await Promise.all([roads, loadRepairs(), loadVehicles(), !byId("streets").hidden && loadStreets()]);
  place(pinBounds());
  await showSegment();
  byId("error").hidden = true;
  document.body.ariaBusy = false;
}

function setDate(value) {
  byId("date").value = value;
  return load();
}

map.on("click", ({ latlng }) => {
  const pin = pinAt(latlng);
  if (!pin) return showSegment(network?.nearest(latlng, CLICK_PX) ?? null);
  openTab("repairs");
  return choose(pin.id, false);
});

onFailure((textContent) => Object.assign(byId("error"), { hidden: false, textContent }));
addEventListener("submit", (event) => event.preventDefault());
for (const tab of tabs) tab.onclick = () => openTab(tab.getAttribute("aria-controls"));
byId("date").onchange = ({ target }) => target.value >= "1971" && load(); // not while a year is half typed
byId("date").onblur = ({ target }) => (target.value && target.value <= target.max) || setDate("");
addEventListener("hashchange", () => setDate(location.hash.slice(1)));
byId("today").onclick = () => setDate("");
byId("export").lastElementChild.onclick = () => closeMenus();
setInterval(() => document.hidden || isPast() || load(), REFRESH_MS);

map.setView([30, 0], 2);
openTab("repairs");
setDate(location.hash.slice(1));
