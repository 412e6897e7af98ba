import { bar, byId, element, empty, fill, offer } from "../common/dom.js";
import { capital, clock, count, readable, utc } from "../common/words.js";
import { showDialog } from "./controls.js";
import { folder, readableDrives, refresh, remark, roleOf, summarise, titleOf, vehicleOf } from "./folder.js";
import { ask } from "./questions.js";
import { get } from "./server.js";

const ROLES = ["training", "test", "unlabelled"].map((role) => [role, capital(role)]);
const HEADINGS = ["", "Drive", "Length", "Quality", "Labels", "Vehicle", "Role", ""];

export async function showDrives() {
  byId("folder-name").textContent = folder.folder;
  const rows = new Map(folder.drives.map((drive) => [drive, row(drive)]));
  const table = element(
    "table",
    element(
      "tr",
      HEADINGS.map((text) => element("th", text)),
    ),
    [...rows.values()],
  );
  const none = empty(
    "No drives yet",
    "Drop a recording here, or make a simulated one in a terminal:",
    element("code", `road-sim drive --out "${folder.folder}" --minutes 6`),
  );
  fill("drive-list", rows.size ? table : none);
  showUnread();
  await summarise((drive) => {
    rows.get(drive).replaceWith(row(drive));
    showUnread();
  });
  table.hidden = !readableDrives().length;
  offerVehicles();
}

async function offerVehicles() {
  const names = new Set([...readableDrives().map(vehicleOf), ...(await get("vehicles"))]);
  fill(
    "vehicle-names",
    [...names].filter(Boolean).map((name) => new Option(name)),
  );
}

// Files may have been added or moved meanwhile, in a terminal or a file manager.
addEventListener("focus", async () => {
  if (byId("drives").hidden) return;
  const stamps = ({ drives }) => String(drives.map(({ key, stamp, labels_stamp }) => key + stamp + labels_stamp));
  if (stamps(await get("folder")) === stamps(folder) || byId("drives").hidden) return;
  await refresh();
  await showDrives();
});

function row(drive) {
  const { summary } = drive;
  const title = element("strong", titleOf(drive));
  if (!summary || summary.error) {
    const waiting = element("td.muted", { colSpan: 6 }, "Reading…");
    return element("tr", { hidden: Boolean(summary) }, element("td", sketch([])), element("td", title), waiting);
  }
  const twin = readableDrives().find((other) => other.summary.id === summary.id);
  const about = twin === drive ? [summary.utc && `${utc(summary.utc)} UTC`, summary.format] : [`A copy of ${twin.key}`];
  const cells = [
    sketch(summary.outline),
    [title, element("p.muted", about.filter(Boolean).join(" · "))],
    [summary.km === null ? "No speed" : `${summary.km.toFixed(1)} km`, element("p.muted", clock(summary.seconds))],
    [
      quality(drive),
      element(
        "p.muted",
        `${Math.round(summary.rate_hz)} Hz${summary.gyro ? "" : ", no gyroscope"}${summary.outline.length ? "" : ", no GPS"}`,
      ),
    ],
    labelCounts(summary),
    vehicleBox(drive),
    offer(
      element("select", { ariaLabel: "Role", onchange: ({ target }) => remark(drive, { role: target.value }) }),
      ROLES,
      roleOf(drive),
    ),
    element("a.button", { href: `#label?${new URLSearchParams({ drive: drive.key })}` }, "Label"),
  ];
  return element(
    "tr",
    cells.map((cell) => element("td", cell)),
  );
}

function sketch(points) {
  const [svg, line] = ["svg", "polyline"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  if (!points.length) return svg;
  const flat = points.map(([lat, lon]) => [lon * Math.cos((points[0][0] * Math.PI) / 180), -lat]);
  const ranges = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...flat.map((point) => point[axis]))));
  const scale = 44 / (Math.max(...ranges.map(([low, high]) => high - low)) || 1);
  const placed = flat.map((point) => ranges.map(([low, high], axis) => 28 + scale * (point[axis] - (low + high) / 2)));
  line.setAttribute("points", placed.join(" "));
  Object.assign(line.style, { fill: "none", stroke: "var(--blue)", strokeWidth: 2, strokeLinejoin: "round" });
  svg.append(line);
  return svg;
}

function quality(drive) {
  const { usable, problems, notes, description, format } = drive.summary;
  const [kind, text] = !usable
    ? [".bad", "Not fit to use"]
    : problems.length
      ? [".warn", "Usable, with limits"]
      : [".good", "Fit to use"];
  const reread = element(
    "p",
    element(
      "button",
      { onclick: () => ask(drive, problems.filter((it) => it.includes(" --")).join(" "), showDrives) },
      "Read the file differently…",
    ),
  );
  const onclick = () =>
    showDialog(
      `${titleOf(drive)}: ${text.toLowerCase()}`,
      problems.map((problem) => element("p.note", problem)),
      element("pre", description.split("\n  Problems")[0]),
      notes.map((note) => element("p.muted", note)),
      format !== "Roadpulse" && reread,
    );
  return element(`button.tag${kind}`, { onclick, title: problems.join("\n") }, text);
}

/** A bar for each kind, divided by class. */
function labelCounts({ labels, colours }) {
  const line = ([kind, counts]) => {
    const classes = Object.entries(counts).filter(([label]) => !["good", "none", "ignore"].includes(label));
    const parts = classes.map(([label, many]) => [many, colours[label]]);
    const title = classes.map(([label, many]) => `${many} ${readable(label)}`).join("\n");
    const total = classes.reduce((sum, [, many]) => sum + many, 0);
    return element("div.counts", { title }, count(total, kind), bar(parts));
  };
  return Object.keys(labels).length ? Object.entries(labels).map(line) : element("span.muted", "None yet");
}

function vehicleBox(drive) {
  const box = element("input", { value: vehicleOf(drive), placeholder: "Any", ariaLabel: "Vehicle" });
  box.setAttribute("list", "vehicle-names");
  box.onchange = async () => {
    try {
      await remark(drive, { vehicle: box.value.trim().toLowerCase().replace(/\s+/g, "-") || null });
    } finally {
      box.value = vehicleOf(drive);
    }
    offerVehicles();
  };
  return box;
}

function showUnread() {
  const unread = folder.drives.filter(({ summary }) => summary?.error);
  const question = (drive) =>
    element(
      "tr",
      element("td", drive.summary.error),
      element("td", element("button", { onclick: () => ask(drive, drive.summary.error, showDrives) }, "Answer…")),
    );
  fill(
    "unread",
    unread.length > 0 && [
      element("h2", "Files that cannot be read as they are"),
      element("table", unread.map(question)),
    ],
    folder.links_out.length > 0 &&
      element(
        "p.note",
        `These links lead out of the folder and are not followed: ${folder.links_out.join(", ")}. Copy the files in.`,
      ),
  );
}
