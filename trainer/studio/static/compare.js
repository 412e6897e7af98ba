import { byId, element, empty, fill, offer } from "../common/dom.js";
import { capital, percent, readable } from "../common/words.js";
import { nextStep } from "./controls.js";
import { folder, hasLabels, modelChoices, modelName, summarise, titleOf, usualModel, withRole } from "./folder.js";
import { jobs, startJob } from "./job.js";
import { get } from "./server.js";

let chosen = [];

export async function showCompare() {
  if (!folder.models.length) {
    return fill(
      "compare",
      empty(
        "Nothing to compare yet",
        "Train a model, then set it against the starter model or another of yours.",
        nextStep("#train", "Train"),
      ),
    );
  }
  const keys = modelChoices().map(([key]) => key);
  const latest = usualModel() || keys.at(-1);
  const pair =
    chosen.length && chosen.every((key) => keys.includes(key))
      ? chosen
      : [keys.findLast((key) => key !== latest), latest];
  const picker = (side) => {
    const onchange = ({ target }) => {
      chosen = pair.with(side, target.value);
      showCompare();
    };
    return offer(
      element("select", { ariaLabel: side ? "Second model" : "First model", onchange }),
      modelChoices(),
      pair[side],
    );
  };
  const pickers = element("div.row", element("h2", "Compare"), picker(0), "with", picker(1));
  fill("compare", pickers);
  if (!(await summarise())) return;
  const figures = await Promise.all(pair.map((model) => get("figures", { model })));
  const tests = withRole("test").filter(hasLabels);
  const drives = tests.map(({ key }) => key);
  const terms = ({ test }) => JSON.stringify([test.drives, test.dropped, test.seen]);
  const isLikeForLike = (one) => String(one.test.drives) === String(drives) && terms(one) === terms(figures[0]);
  const isCurrent = figures.every(({ test }) => test && !test.labels_changed) && figures.every(isLikeForLike);
  const score = element(
    "button.primary",
    { onclick: () => startJob("score", {}, { keys: pair, drives }) },
    "Score both on the test drives",
  );
  const noTests = [
    "Give a labelled drive the role Test under ",
    element("a", { href: "#drives" }, "Drives"),
    ". The same unseen road is the fairest way to compare.",
  ];
  fill(
    "compare",
    pickers,
    element(
      "div.stack",
      element("h2", "On the test drives"),
      element("p.muted", tests.length ? tests.map(titleOf).join(", ") : noTests),
      isCurrent &&
        figures[0].test.seen &&
        element("p.note", `Left out for both, as one was trained on it: ${figures[0].test.seen}.`),
      isCurrent
        ? tables(
            pair,
            figures.map(({ test }) => test),
          )
        : tests.length > 0 && element("p", score),
    ),
    figures.every(({ fit }) => fit) &&
      element(
        "div.stack",
        element("h2", "On held-out road of their own training drives"),
        element("p.muted", "These compare fairly only if both had the same drives, labels and classes."),
        tables(
          pair,
          figures.map(({ fit }) => fit),
        ),
        figures.map(({ fit }, side) => element("p.muted", `${modelName(pair[side])}: `, element("code", fit.command))),
      ),
  );
}

function line(title, [first, second], format) {
  const gauge = (value) => element("td", value == null ? "–" : [element("meter", { value }), format(value)]);
  const gain = first == null || second == null ? 0 : (Math.round(100 * second) - Math.round(100 * first)) / 100;
  const verdict = gain !== 0 && `${gain > 0 ? "▲" : "▼"} ${format(Math.abs(gain))}`;
  return element("tr", element("td", title), gauge(first), gauge(second), element("td", verdict));
}

function tables(pair, views) {
  const kinds = new Set(views.flatMap((view) => Object.keys(view.kinds)));
  const table = (kind) => {
    const scores = views.map((view) => view.kinds[kind]);
    const labels = new Set(scores.flatMap((one) => one?.classes.map(({ label }) => label) ?? []));
    const share = (label, name) => scores.map((one) => one?.classes.find((it) => it.label === label)?.[name]);
    const byClass = (name) => [...labels].map((label) => line(readable(label), share(label, name), percent));
    const heading = (text) => element("tr", element("th", { colSpan: 4 }, text));
    return element(
      "div.card",
      element(
        "table",
        element(
          "tr",
          [element("h3", `${capital(kind)}s`), ...pair.map(modelName), "Change"].map((text) => element("th", text)),
        ),
        line(
          capital(scores.find(Boolean).measure),
          scores.map((one) => one?.value),
          (value) => value.toFixed(2),
        ),
        element(
          "tr.muted",
          element("td"),
          scores.map((one) => element("td", one && `${one.outcome} (${one.protocol})`)),
          element("td"),
        ),
      ),
      element(
        "details",
        element("summary.muted", "By class"),
        element(
          "table",
          heading("Recall: the share of the labels that it found"),
          byClass("recall"),
          heading("Precision: the share of its findings that were right"),
          byClass("precision"),
        ),
      ),
    );
  };
  const notes = views.flatMap((view, side) =>
    view.notes.map((note) => element("p.muted", `${modelName(pair[side])}: ${note}`)),
  );
  return [...[...kinds].map(table), element("div", notes)];
}

jobs.addEventListener("score", () => byId("compare").hidden || showCompare());
