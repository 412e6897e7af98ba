// Fetches a drive and the curves that are on show.
import { byId, checkbox, element, empty, fill } from "../../common/dom.js";
import { nextStep } from "../controls.js";
import { get, request } from "../server.js";
import { bench, changed, moved, setView } from "./bench.js";
import { Curve } from "./curves.js";
import { adopt, allSaved } from "./spans.js";

const shown = new Set((localStorage.channels ?? "vertical pitch yaw speed").split(" "));
let round = 0;

const fetchCurve = async (drive, name, smoothed = false) =>
  (await request("curve", { drive, name, smoothed })).arrayBuffer();

function curvesOf(key, drive) {
  const smoothed = byId("smoothed").checked;
  const load = async (channel) =>
    new Curve(channel, await drive.time, new Float32Array(await fetchCurve(key, channel.name, smoothed)));
  const kept = (channel) => (drive.curves[`${channel.name} ${smoothed}`] ??= load(channel));
  return Promise.all(drive.channels.filter(({ name }) => shown.has(name)).map(kept));
}

async function showCurves() {
  const [{ key, drive }, wanted] = [bench, `${[...shown]} ${byId("smoothed").checked}`];
  const curves = await curvesOf(key, drive);
  if (drive === bench.drive && wanted === `${[...shown]} ${byId("smoothed").checked}`) bench.curves = curves;
  moved();
}

function toggle(name, on) {
  shown[on ? "add" : "delete"](name);
  localStorage.channels = [...shown].join(" ");
  showCurves();
}

export function showInstead(content) {
  fill("label-empty", content);
  byId("label-empty").hidden = !content;
  byId("bench").hidden = Boolean(content);
}

export async function openDrive(key) {
  const mine = ++round;
  await allSaved();
  Object.assign(bench, { key: null, drive: null, found: null, place: null, selected: null, marked: null });
  showInstead(empty("Opening…", key));
  try {
    const drive = { ...(await get("drive", { drive: key })), curves: {} };
    drive.time = fetchCurve(key, "time").then((bytes) => new Float64Array(bytes));
    const [curves, labels] = await Promise.all([curvesOf(key, drive), get("labels", { drive: key })]);
    if (mine !== round) return;
    Object.assign(bench, { key, drive, curves, cursor: drive.first });
    adopt(labels);
  } catch ({ message }) {
    return (
      mine === round &&
      showInstead(empty("This drive cannot be opened", message, nextStep("#drives", "Back to the drives")))
    );
  }
  const line = ({ name, title, unit }) =>
    checkbox(shown.has(name), (on) => toggle(name, on), title, element("span.muted", unit));
  fill("channels", bench.drive.channels.map(line));
  fill("saved");
  if (!byId("label").hidden) history.replaceState(null, "", `#label?${new URLSearchParams({ drive: key })}`);
  showInstead(null);
  setView(bench.drive.first, Infinity);
  changed();
}

byId("smoothed").onchange = showCurves;
