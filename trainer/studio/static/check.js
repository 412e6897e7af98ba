import { byId, element, empty, fill, offer } from "../common/dom.js";
import { count } from "../common/words.js";
import { driveBox, nextStep, say } from "./controls.js";
import { folder, modelChoices, modelName, readableDrives, roleOf, summarise, usualModel } from "./folder.js";
import { jobs, startJob } from "./job.js";
import { address, download, get, post } from "./server.js";

const EXPORTS = {
  html: "Map page",
  gpkg: "GeoPackage",
  geojson: "GeoJSON",
  shp: "Shapefile",
  kml: "KML",
  csv: "CSV",
  jsonl: "JSON lines",
};
const ticked = new Map(); // by drive, where the user has departed from the suggestion

function chosen() {
  const others = readableDrives().filter((drive) => roleOf(drive) !== "training");
  return readableDrives().filter((drive) => ticked.get(drive.key) ?? (!others.length || others.includes(drive)));
}

const nameShipment = () => fill("ship-title", `Ship to a car: ${modelName(byId("check-model").value)}`);

export async function showCheck() {
  offer(byId("check-model"), modelChoices(), usualModel());
  nameShipment();
  byId("classify").disabled = true;
  fill("check-drives", element("p.muted", "Reading the drives…"));
  await Promise.all([showFindings(), showShipping()]);
  if (!(await summarise())) return;
  const line = (drive) => driveBox(drive, chosen().includes(drive), (on) => ticked.set(drive.key, on));
  fill("check-drives", readableDrives().map(line));
  byId("classify").disabled = !readableDrives().length;
}

async function showFindings() {
  const check = await get("check");
  if (!check) {
    const noDrives = empty(
      "No drives yet",
      "Add a recording. The starter model can classify it without any labels.",
      nextStep("#drives", "Add drives"),
    );
    return fill(
      "checked",
      folder.drives.length
        ? empty(
            "Nothing classified yet",
            "Choose a model and drives on the left, and press Classify. The findings come here, coloured on a map.",
          )
        : noDrives,
    );
  }
  const found = Object.entries(check.counts).reduce((sum, [kind, many]) => sum + (kind === "pass" ? 0 : many), 0);
  const button = ([extension, text]) => element("button", { onclick: () => download("export", { extension }) }, text);
  fill("checked", element("iframe", { title: "Map of the findings", src: address("map") }));
  fill(
    "exports",
    element(
      "div.stack",
      element("h3", "Export"),
      element(
        "p.muted",
        `${count(found, "finding")} of ${modelName(check.model)} in ${count(check.drives.length, "drive")}.`,
      ),
      element("div.row", Object.entries(EXPORTS).map(button)),
      check.notes.length > 0 &&
        element(
          "details.note",
          { open: check.notes.length < 4 },
          element("summary", `${count(check.notes.length, "note")} on what is missing`),
          check.notes.map((note) => element("p", note)),
        ),
    ),
  );
}

async function showShipping() {
  const vehicles = await get("vehicles");
  const model = () => byId("check-model").value;
  const picker = offer(
    element("select", { ariaLabel: "Vehicle" }),
    vehicles.map((name) => [name, name]),
  );
  const outcome = element("p", { id: "shipped", role: "status" });
  const onclick = async ({ target }) => {
    target.disabled = true;
    outcome.textContent = `Sending ${modelName(model())} to ${picker.value}…`;
    const { text } = await post("ship", { vehicle: picker.value, model: model() }).catch(({ message }) => ({
      text: message,
    }));
    Object.assign(outcome, { className: "note", textContent: text });
    target.disabled = false;
  };
  const save = element("button.link", { onclick: () => download("model", { model: model() }) }, "save roadpulse.model");
  fill(
    "shipping",
    element(
      "div.stack",
      vehicles.length
        ? [element("div.row", picker, element("button", { onclick }, "Ship")), outcome]
        : element(
            "p.muted",
            "To ship over the air, set a car up once with ",
            element("code", "trainer setup NAME"),
            ".",
          ),
      element("p.muted", "With no network, ", save, " and copy it to the car's card, beside roadpulse.toml."),
    ),
  );
}

byId("check-model").onchange = ({ target }) => {
  folder.latestModel = target.value;
  nameShipment();
};
byId("classify").onclick = () =>
  startJob(
    "check",
    { model: byId("check-model").value },
    chosen().map(({ key }) => key),
  );
jobs.addEventListener("check", () =>
  byId("check").hidden ? say("The map is ready under Check and ship.") : showFindings(),
);
