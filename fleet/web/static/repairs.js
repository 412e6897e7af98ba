// The ranked repair list and its verdicts.

import { byId, dot, element, empty, fill, placeLink } from "../common/dom.js";
import { capital, count, day, duration, number, percent, readable } from "../common/words.js";
import { map } from "./map.js";
import { highlight, showPins } from "./pins.js";
import { getJson, isPast, post } from "./server.js";

const PAGE = 50;
const VERDICTS = { repaired: "Repaired", false: "False alarm", known_structure: "Known structure" };
let list;
let chosen = null;
let shown = PAGE;

const position = ({ lat, lon }) => `${lat.toFixed(5)}, ${lon.toFixed(5)}`;

function tag({ urgent, age_h, state }) {
  if (!urgent) return element("span.tag", VERDICTS[state] ?? capital(readable(state)));
  if (age_h < list.urgent_h) return element("span.tag.bad", `Urgent · ${age_h} of ${list.urgent_h} h`);
  return element("span.tag.late", `Overdue · ${duration(3600 * age_h)}`);
}

async function giveVerdict(defect, state) {
  await post(`defects/${defect.id}/verdict`, {}, { state });
  await loadRepairs();
}

function verdictButtons(defect) {
  if (isPast()) return element("p.muted", "Go back to now to give a verdict.");
  const offered = defect.state in VERDICTS ? { open: "Undo this verdict" } : VERDICTS;
  const buttons = Object.entries(offered).map(([state, name]) =>
    // The second of a double click would land on the button that undoes the first.
    element("button", { onclick: ({ detail }) => detail > 1 || giveVerdict(defect, state) }, name),
  );
  return element("div.verdicts", buttons);
}

function details(defect) {
  return element(
    "div.details",
    element(
      "p",
      `${capital(readable(defect.state))}. First found ${day(defect.first_seen)}, last ${day(defect.last_seen)}, at `,
      placeLink(defect.lat, defect.lon, position(defect)),
      ".",
    ),
    element(
      "div",
      element("strong", `Why it scores ${number(defect.score, 2)}`),
      element(
        "ul",
        defect.reasons.map((reason) => element("li", reason)),
      ),
    ),
    defect.starter && element("p.note", "Found by the starter model."),
    list.verdicts.map((given) =>
      element("p", `Verdict of ${day(given.day)}, by login “${given.user}”: ${VERDICTS[given.state].toLowerCase()}.`),
    ),
    verdictButtons(defect),
  );
}

function entry(defect) {
  const isChosen = defect.id === chosen;
  const evidence = [
    `Found on ${number(defect.hits)} of ${count(defect.passes, "pass", "passes")}`,
    count(defect.vehicles, "vehicle"),
    defect.severity !== null && `jolt\u00a0${number(defect.severity, 1)}\u00a0m/s²`,
  ];
  const colour = list.colours[defect.label];
  const style = { borderColor: colour, ...(defect.urgent && { background: colour, color: "#fff" }) };
  const row = element(
    "button.row",
    { ariaExpanded: isChosen, onclick: () => choose(isChosen ? null : defect.id, true) },
    element("span.rank", { style }, defect.rank ?? "–"),
    element(
      "span.title",
      element("h3", capital(readable(defect.label)), defect.state === "came_back" && defect.urgent && ", came back"),
      tag(defect),
    ),
    element("p", defect.street || position(defect), defect.direction && `, ${defect.direction}`),
    element("p.muted", evidence.filter(Boolean).join(" · ")),
  );
  return element(isChosen ? "li.defect.chosen" : "li.defect", row, isChosen && details(defect));
}

function precision({ repaired, checked }) {
  if (!checked) return "Open an entry and give a verdict after a site visit: that measures the list's precision.";
  return `Measured precision: ${percent(repaired / checked)}. Of ${count(checked, "entry", "entries")} checked, ${number(repaired)} needed a repair.`;
}

function totals({ urgent, overdue, open, starter }) {
  const figure = (many, name, alarm) =>
    element(alarm && many ? "div.alarm" : "div", element("strong", number(many)), name);
  return [
    element(
      "div.figures",
      figure(urgent, "urgent", true),
      figure(overdue, `over ${list.urgent_h} hours`, true),
      figure(open, "open in all"),
    ),
    element("p.muted", precision(list.precision)),
    starter > 0 &&
      element(
        "p.note",
        `${starter === open ? "This list rests" : `${number(starter)} of ${number(open)} open entries rest`} on the starter model, which knows only simulated roads. Check before you send a crew, and train your own with `,
        element("code", "trainer fit"),
        ".",
      ),
  ];
}

function showMore() {
  shown += PAGE;
  return loadRepairs();
}

function ending() {
  const left = list.pins.length - shown;
  if (left > 0)
    return element("div.empty", element("button", { onclick: showMore }, `Show more (${number(left)} left)`));
  if (list.pins.length) return null;
  if (list.totals.all) return empty("Nothing matches", "Clear the search, or choose another group.");
  return empty(
    "No defects found",
    isPast()
      ? "None had been found by this date."
      : "Potholes appear here as soon as a vehicle reports them. See the Vehicles tab for who is reporting.",
  );
}

export async function loadRepairs() {
  const [search, show] = [byId("repair-search").value, byId("repair-show").value];
  list = await getJson("defects", { search, show, limit: shown, ...(chosen && { chosen }) });
  fill("totals", list.totals.all > 0 && totals(list.totals));
  fill("repair-list", list.entries.map(entry));
  fill("repair-end", ending());
  const labels = [...new Set(list.pins.map((pin) => pin[3]))].sort();
  fill(
    "pin-keys",
    labels.map((label) => element("span", dot(list.colours[label]), capital(readable(label)))),
  );
  showPins(list.pins, list.colours);
  highlight(list.entries.find((defect) => defect.id === chosen));
}

export async function choose(id, goThere) {
  chosen = id;
  await loadRepairs();
  const defect = list.entries.find((each) => each.id === id);
  if (!defect) return;
  if (goThere) map.setView([defect.lat, defect.lon], Math.max(map.getZoom(), 17));
  document.querySelector(".chosen > .row").focus({ preventScroll: true });
  document.querySelector(".chosen").scrollIntoView({ block: "nearest" });
}

byId("repair-search").oninput = byId("repair-show").oninput = () => {
  [shown, chosen] = [PAGE, null];
  return loadRepairs();
};
