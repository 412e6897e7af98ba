import { byId, checkbox, dot, element, empty, fill, offer } from "../common/dom.js";
import { capital, readable, utc } from "../common/words.js";
import { driveBox, say } from "./controls.js";
import {
  folder,
  hasLabels,
  readableDrives,
  refresh,
  modelName,
  roleOf,
  summarise,
  titleOf,
  vehicleOf,
  withRole,
} from "./folder.js";
import { jobs, startJob } from "./job.js";
import { L, fitPoints, makeMap } from "./map.js";
import { showResults } from "./results.js";

const ticked = new Map(); // by drive, where the user has departed from its role
const dropped = new Set();
let map, routes, box;

const isOfVehicle = (drive) => ["", vehicleOf(drive)].includes(byId("train-vehicle").value);
const candidates = () => readableDrives().filter(hasLabels).filter(isOfVehicle);
const chosen = () => candidates().filter((drive) => ticked.get(drive.key) ?? roleOf(drive) === "training");
const tests = () => withRole("test").filter((drive) => isOfVehicle(drive) && !chosen().includes(drive));
const keys = (drives) => drives.map(({ key }) => key);

export async function showTrain() {
  byId("start-training").disabled = true;
  fill("train-drives", element("p.muted", "Reading the drives…"));
  suggestName();
  const results = showResults();
  if (!(await summarise())) return;
  const vehicles = [...new Set(readableDrives().map(vehicleOf))].filter(Boolean);
  const select = byId("train-vehicle");
  offer(select, [["", "Of all vehicles"], ...vehicles.map((name) => [name, `Of ${name}`])], select.value).hidden =
    !vehicles.length;
  showDrives();
  await results;
}

function suggestName() {
  const taken = folder.models.map(modelName);
  let number = taken.length + 1;
  while (taken.includes(`model-${number}`)) number += 1;
  if (["", ...taken].includes(byId("model-name").value)) byId("model-name").value = `model-${number}`;
}

function showDrives() {
  const line = (drive) => driveBox(drive, chosen().includes(drive), (on) => ticked.set(drive.key, on) && showChoice());
  const none = element("p.note", "No drive has labels yet. ", element("a", { href: "#label" }, "Label one"), " first.");
  fill("train-drives", candidates().length ? candidates().map(line) : none);
  showChoice();
}

function showChoice() {
  const kinds = new Map();
  for (const { summary } of chosen()) {
    for (const [kind, labels] of Object.entries(summary.labels)) {
      const classes = kinds.get(kind) ?? kinds.set(kind, new Map()).get(kind);
      for (const [label, many] of Object.entries(labels).filter(([label]) => label !== "ignore")) {
        classes.set(label, { many: many + (classes.get(label)?.many ?? 0), colour: summary.colours[label] });
      }
    }
  }
  const groups = [...kinds].map(([kind, classes]) => classGroup(kind, classes, kinds.size === 1));
  fill("train-classes", groups.length ? groups : element("p.muted", "They come from the chosen drives' labels."));
  fill(
    "train-tests",
    tests().length
      ? `The model is then scored on ${tests().map(titleOf).join(", ")}.`
      : "Drives with the role Test are kept back to score the model on.",
  );
  const times = chosen().flatMap(({ summary }) => (summary.utc ? [summary.utc, summary.utc + summary.seconds] : []));
  fill(
    "train-times",
    times.length > 0 && `These drives run from ${utc(Math.min(...times))} to ${utc(Math.max(...times))}.`,
  );
  byId("start-training").disabled = !chosen().length;
  showRoutes();
}

function classGroup(kind, classes, open) {
  const line = ([label, { many, colour }]) =>
    checkbox(
      !dropped.has(label),
      (on) => dropped[on ? "delete" : "add"](label),
      dot(colour),
      readable(label),
      element("span.muted", many),
    );
  const lines = [...classes].sort(([a], [b]) => a.localeCompare(b)).map(line);
  const onchange = ({ target }) => {
    for (const { control } of lines) if (control.checked !== target.checked) control.click();
  };
  const all = element("input", {
    type: "checkbox",
    ariaLabel: `All ${kind}s`,
    checked: lines.some(({ control }) => control.checked),
    onchange,
  });
  return element("details", { open }, element("summary", all, `${capital(kind)}s`), lines);
}

function showRoutes() {
  if (!byId("where").open) return;
  if (!map) makeAreaMap();
  const outlines = chosen().map(({ summary }) => summary.outline);
  fitPoints(map, outlines.flat());
  routes.setLatLngs(outlines);
}

function showArea() {
  const [south, west, north, east] = byId("area").value.split(",").map(Number);
  if ([south, west, north, east].every(Number.isFinite))
    box
      .setBounds([
        [south, west],
        [north, east],
      ])
      .addTo(map);
  else box.remove();
}

function makeAreaMap() {
  map = makeMap("area-map", { scrollWheelZoom: false });
  routes = L.polyline([], { color: "#0072b2", weight: 5, interactive: false }).addTo(map);
  box = L.rectangle(
    [
      [0, 0],
      [0, 0],
    ],
    { color: "#d55e00", weight: 2, interactive: false },
  );
  const surface = byId("area-map");
  let corner;
  const setDrawing = (on) => {
    surface.classList.toggle("drawing", on);
    map.dragging[on ? "disable" : "enable"]();
    byId("draw-area").textContent = on ? "Drag on the map" : "Draw an area";
    corner = undefined;
  };
  byId("draw-area").onclick = () => setDrawing(!surface.classList.contains("drawing"));
  surface.onpointerdown = (event) => {
    if (!surface.classList.contains("drawing") || event.target.closest(".leaflet-control")) return;
    corner = map.mouseEventToLatLng(event);
    surface.setPointerCapture(event.pointerId);
  };
  surface.onpointermove = (event) => {
    if (!corner) return;
    const area = L.latLngBounds(corner, map.mouseEventToLatLng(event));
    byId("area").value = [area.getSouth(), area.getWest(), area.getNorth(), area.getEast()].map((it) => it.toFixed(6));
    showArea();
  };
  surface.onpointerup = () => corner && setDrawing(false);
}

byId("train-vehicle").onchange = showDrives;
byId("where").ontoggle = showRoutes;
byId("area").oninput = showArea;
byId("clear-area").onclick = () => {
  byId("area").value = "";
  showArea();
};
byId("training").onsubmit = async (event) => {
  event.preventDefault();
  const answers = [...new FormData(event.target)].filter(([, value]) => value).map(([name, value]) => [name, [value]]);
  const options = { ...Object.fromEntries(answers), drop: [...dropped] };
  const name = byId("model-name").value.trim();
  fill("messages");
  if (!folder.models.length) fill("results", empty(`Training ${name}…`, "You can go on labelling meanwhile."));
  let isTrained;
  try {
    isTrained = await startJob("train", {}, { name, drives: keys(chosen()), tests: keys(tests()), options });
  } finally {
    if (!isTrained && byId("job").hidden) showResults();
  }
};

jobs.addEventListener("train", async ({ detail: key }) => {
  folder.latestModel = key;
  if (byId("train").hidden) return say(`${modelName(key)} is trained. Its figures are under Train.`);
  await refresh();
  await showTrain();
});
