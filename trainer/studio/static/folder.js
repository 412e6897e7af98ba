// What the folder holds, shared by all pages.
import { get, post } from "./server.js";

export const folder = { drives: [], videos: [], models: [], latestModel: undefined };
const summaries = new Map();
let round = 0;

export async function refresh() {
  Object.assign(folder, await get("folder"));
  for (const drive of folder.drives) {
    const known = summaries.get(drive.key);
    if (known?.stamp === drive.stamp + drive.labels_stamp) drive.summary = known.summary;
  }
}

export function stopSummarising() {
  round += 1;
}

/** One drive at a time, so that going to another page frees the server. False if it was stopped. */
export async function summarise(each = () => {}) {
  const mine = ++round;
  for (const drive of folder.drives.filter(({ summary }) => !summary)) {
    drive.summary = await get("summary", { drive: drive.key }).catch(({ message }) => ({
      error: message,
      mayPass: true,
    }));
    if (!drive.summary.mayPass)
      summaries.set(drive.key, { stamp: drive.stamp + drive.labels_stamp, summary: drive.summary });
    if (mine !== round) return false;
    each(drive);
  }
  return true;
}

export async function remark(drive, changes) {
  await post("remarks", { drive: drive.key }, changes);
  Object.assign(driveOf(drive.key), changes);
}

export const driveOf = (key) => folder.drives.find((drive) => drive.key === key);
export const readableDrives = () => folder.drives.filter(({ summary }) => summary && !summary.error);
export const hasLabels = (drive) => Object.keys(drive.summary.labels).length > 0;
export const roleOf = (drive) => drive.role ?? (hasLabels(drive) ? "training" : "unlabelled");
export const withRole = (role) => readableDrives().filter((drive) => roleOf(drive) === role);
export const vehicleOf = (drive) => drive.vehicle ?? drive.summary.vehicle ?? "";
export const titleOf = (drive) =>
  folder.drives.some((it) => it !== drive && it.name === drive.name) ? drive.key : drive.name;
export const modelName = (key) => (key ? key.replace(/^models\/|\.model$/g, "") : "Starter model");
export const modelChoices = () => ["", ...folder.models].map((key) => [key, modelName(key)]);

/** The one that was last trained or chosen, else the newest, else the starter. */
export const usualModel = () =>
  ["", ...folder.models].includes(folder.latestModel) ? folder.latestModel : (folder.models.at(-1) ?? "");
