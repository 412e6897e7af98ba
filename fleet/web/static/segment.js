// One segment's condition and history.

import { byId, dot, element, facts, fill } from "../common/dom.js";
import { capital, count, day, number, percent, readable } from "../common/words.js";
import { L, map } from "./map.js";
import { network } from "./roads.js";
import { getJson } from "./server.js";

const outline = L.polyline([], {
  color: "#1d2733",
  weight: 18,
  opacity: 0.25,
  lineCap: "butt",
  interactive: false,
}).addTo(map);
let chosen = null;

const roughness = (value) => value !== null && `${number(value, 1)} m/km`;

function history({ weeks, colours }) {
  const votes = (week) =>
    Object.entries(week.votes)
      .map(([label, many]) => `${many} ${readable(label)}`)
      .join(", ");
  const surface = (week) =>
    week.label && [element("p", dot(colours[week.label]), readable(week.label)), element("p.muted", votes(week))];
  const rows = weeks.map((week) => [day(week.monday), week.passes, surface(week), week.roughness?.toFixed(1)]);
  return element(
    "table",
    element(
      "tr",
      ["Week of", "Passes", "Fused class; votes", "m/km"].map((name) => element("th", name)),
    ),
    rows.map((cells) =>
      element(
        "tr",
        cells.map((cell) => element("td", cell)),
      ),
    ),
  );
}

function drawOutline() {
  outline.setLatLngs(chosen === null ? [] : network.line(chosen).map((point) => map.unproject(point)));
}

export async function showSegment(row = chosen) {
  chosen = row;
  drawOutline();
  if (row === null) return void (byId("segment").hidden = true);
  const segment = await getJson("segment", { row });
  const close = element("button.close", { ariaLabel: "Close", onclick: () => showSegment(null) }, "×");
  fill(
    "segment",
    element("div.title", element("h2", segment.street || "Unnamed road"), close),
    element("p.muted", `${number(segment.length_m)} m, ${segment.direction} · ${segment.id}`),
    segment.passes
      ? facts(
          [
            "Surface",
            segment.label ? [dot(segment.colours[segment.label]), capital(readable(segment.label))] : "Not assessed",
          ],
          ["Confidence", segment.label && percent(Math.min(segment.confidence, 0.99))],
          ["Roughness", roughness(segment.roughness)],
          ["Shocks", segment.event && (segment.event === "good" ? "None" : capital(readable(segment.event)))],
          ["Last driven", `${day(segment.last_driven)}${segment.stale ? " (stale)" : ""}`],
          ["Evidence", count(segment.passes, "pass", "passes")],
        )
      : element("p", "Never driven, so its condition is unknown."),
    segment.weeks.length > 0 && history(segment),
    segment.opposite !== null &&
      element("button", { onclick: () => showSegment(segment.opposite) }, "See the other direction"),
  );
  byId("segment").hidden = chosen === null;
}

map.on("zoomend", drawOutline);
