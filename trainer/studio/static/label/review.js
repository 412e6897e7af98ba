// Stepping through findings, and settling each with one key.
import { dot, element, update } from "../../common/dom.js";
import { clock, percent, readable } from "../../common/words.js";
import { get } from "../server.js";
import { bench, centreOn, changed, choose, colourOf, isBackground, length, middle, on, seek } from "./bench.js";
import { openDrive } from "./opening.js";
import { allSaved, edit, placing, rounded } from "./spans.js";

const [SLACK_S, PRESS_DELAY_S, SHORTEST_S] = [1, 2.5, 0.3];
const RECOUNT_MS = 400;
const CONTEXT_S = { event: 10, surface: 24, manoeuvre: 30 };
const LISTS = {
  uncertain: ["Least certain", "U", "Findings that the model doubts. Unlabelled road comes first."],
  disagreements: ["Disagreements", "D", "Where the model and your labels differ."],
};
let model = null;
let status = "";
let round = 0;
let recount;

const keyOf = ({ kind, start, predicted }) => `${kind} ${start.toFixed(2)} ${predicted}`;
const unsettled = (list) =>
  bench.found[list].filter((place) => place.kind === bench.kind && !bench.settled.has(keyOf(place)));

/** A model's key, or null for none. */
export async function loadFindings(wanted = model) {
  const [mine, drive] = [++round, bench.key];
  if (wanted !== model) bench.found = null;
  model = wanted;
  status = model === null ? "Choose a model above to see what it finds." : "The model is reading this drive…";
  changed();
  if (model === null || !bench.drive) return;
  await allSaved();
  const found = await get("review", { drive, model }).catch((error) => ({ error }));
  if (mine !== round || drive !== bench.key) return;
  if (found.error) status = found.error.message;
  else bench.found = found;
  for (const [label, colour] of Object.entries(found.colours ?? {}))
    if (!bench.colours.has(label)) bench.colours.set(label, colour);
  changed();
}

export async function reviewList(list) {
  if (!bench.found) return;
  await allSaved();
  clearTimeout(recount);
  await loadFindings(); // edits may have changed the list
  if (bench.found && unsettled(list).length) await startReview(LISTS[list][0], unsettled(list));
}

export function startReview(title, places, options = {}) {
  bench.review = { title, places: places.map((place) => ({ drive: bench.key, ...place })), at: 0, ...options };
  return goTo(0);
}

export async function goTo(at) {
  const { review } = bench;
  review.at = Math.max(0, Math.min(at, review.places.length));
  const place = review.places[review.at];
  bench.place = null;
  if (!place) return review.staysPut ? endReview() : changed();
  if (place.drive !== bench.key) {
    await openDrive(place.drive);
    loadFindings();
  }
  if (bench.review !== review || place !== review.places[review.at] || place.drive !== bench.key) return;
  Object.assign(bench, { place, kind: place.kind });
  if (!review.staysPut) centreOn(middle(place), Math.max(CONTEXT_S[place.kind], 2 * length(place)));
  seek(middle(place));
  choose({});
}

export function endReview() {
  if (!bench.review) return;
  Object.assign(bench, { review: null, place: null });
  loadFindings();
}

/** The user's span that the place is about, if there is one. */
function ownSpan(place) {
  if (place.kind === "surface") return undefined;
  const marks = bench.spans.filter(
    (span) => span.kind === place.kind && !isBackground(span) && span.label !== "ignore",
  );
  const at = middle(place);
  const covering = marks.findLast((span) => span.start <= at && at <= span.end);
  if (place.true === bench.nothing[place.kind]) return marks.find((span) => Math.abs(middle(span) - at) < 0.01);
  const near = marks.filter(
    (span) => span.start - (length(span) ? SLACK_S : PRESS_DELAY_S) <= at && at <= span.end + SLACK_S,
  );
  const exact = marks.find((span) => span.start === place.start && span.end === place.end);
  // A label nearby may be another shock's, so it is taken only if it is a press or says the same.
  return exact ?? covering ?? near.find((span) => !length(span) || span.label === (place.true ?? place.predicted));
}

function ownLabel(place) {
  const at = middle(place);
  const covering = bench.spans.findLast((span) => span.kind === place.kind && span.start <= at && at <= span.end);
  const isUntouched =
    place.true &&
    !bench.settled.has(keyOf(place)) &&
    (place.kind === "surface" || place.true === bench.nothing[place.kind]);
  return ownSpan(place)?.label ?? (isUntouched ? place.true : covering?.label);
}

/** Without a label, the place is only marked as seen. */
export function decide(label) {
  const { place, review } = bench;
  if (!place) return;
  const [own, spare] = [ownSpan(place), Math.max(0, SHORTEST_S - length(place)) / 2];
  const fresh = { start: rounded(place.start - spare), end: rounded(place.end + spare), kind: place.kind };
  const yields = (other) => other.label !== "ignore" && (place.kind === "surface" || isBackground(other));
  const change = label && label !== ownLabel(place) ? placing({ ...(own ?? fresh), label }, own, yields) : {};
  edit({ ...change, settle: [keyOf(place)] });
  goTo(review.at + 1);
}

export const accept = () => decide(bench.place?.predicted);
export const reject = () => bench.place && decide(ownLabel(bench.place) ? undefined : bench.nothing[bench.place.kind]);

const keyed = (kind, key, onclick, ...children) => element(kind, { onclick }, element("kbd", key), " ", children);

function menu() {
  if (!bench.found) return [element("h2", "Review"), element("p.muted", status)];
  const entry = ([list, [title, key, advice]]) =>
    Object.assign(
      keyed(
        "button.wide",
        key,
        () => reviewList(list),
        element("span", element("b", title), element("small", advice)),
        element("strong", unsettled(list).length),
      ),
      { id: list, disabled: !unsettled(list).length },
    );
  const leftOut = bench.found.left_out[bench.kind];
  const fitted =
    "The model learnt from this drive, so it agrees too readily. Its errors under Train are the better check.";
  const advice = leftOut
    ? `No findings, as ${leftOut}.`
    : bench.found.was_fitted_on
      ? fitted
      : "One key accepts or corrects each, and moves on.";
  return [
    element("h2", `Review the model's ${bench.kind}s`),
    Object.entries(LISTS).map(entry),
    element("p.muted", advice),
  ];
}

function card({ title, places, at, back }) {
  const { place } = bench;
  const heading = element(
    "div.row",
    element("h3", title),
    element("span.muted.push", `${Math.min(at + 1, places.length)} of ${places.length}`),
  );
  const progress = element("div.progress", element("div", { style: { width: percent(at / places.length) } }));
  const steps = element(
    "div.row",
    keyed("button", "P", () => goTo(at - 1), "Back"),
    place && keyed("button", "N", () => goTo(at + 1), "Skip"),
    back && element("a", { href: back }, "Figures"),
    keyed("button.push", "Esc", endReview, "Stop"),
  );
  if (!place)
    return [
      heading,
      progress,
      at === places.length && [
        element("h2", "That was the last"),
        element("p.muted", "Train again to make use of what you corrected."),
        steps,
      ],
    ];
  const [mine, nothing] = [ownLabel(place), bench.nothing[place.kind]];
  const side = (who, label, detail) =>
    element(
      "div",
      element("span.muted", who),
      element("strong", label ? [dot(colourOf(label)), readable(label)] : "None yet"),
      element("span.muted", detail),
    );
  const sureness = place.confidence === null ? "found nothing here" : `${percent(place.confidence)} sure`;
  return [
    heading,
    progress,
    element(
      "div.versus",
      side("The model", place.predicted, sureness),
      side("Your label", mine, `at ${clock(middle(place) - bench.drive.first, 1)}`),
      keyed("button.primary", "Enter", accept, "Accept"),
      keyed("button", "X", reject, mine ? "Keep mine" : nothing ? "Nothing there" : "Leave unlabelled"),
    ),
    element("p.muted", "A number gives another class. ", element("kbd", "R"), " replays."),
    steps,
  ];
}

// Edits change the disagreements. A review keeps its list, and counts anew when it ends.
on("saved", () => {
  clearTimeout(recount);
  recount = setTimeout(() => bench.review || loadFindings(), RECOUNT_MS);
});
on("changed", () => update("review", bench.review ? card(bench.review) : menu()));
