// A trained model's figures.
import { element, empty, fill, offer, tabs } from "../common/dom.js";
import { capital, count, percent, readable } from "../common/words.js";
import { say } from "./controls.js";
import { folder, modelChoices, usualModel } from "./folder.js";
import { lookAt } from "./label/page.js";
import { address, get } from "./server.js";

const SOURCES = { fit: "Held-out road", test: "Test drives" };
const PLOTS = {
  ranking: "The features that part the classes best",
  discriminant: "The examples, on the discriminant axes",
};
const choice = { source: "fit", kind: "event" };

export async function showResults() {
  const model = usualModel() || folder.models.at(-1);
  if (!model) {
    const advice =
      "Choose drives on the left and press Train. You will see how well the model does on road that it has not learnt from, and where it goes wrong.";
    return fill("results", empty("No model yet", advice));
  }
  draw(model, await get("figures", { model }).catch(({ message }) => ({ error: message })));
}

function draw(model, figures) {
  const choose = (name) => (value) => {
    choice[name] = value;
    draw(model, figures);
  };
  const onchange = ({ target }) => {
    folder.latestModel = target.value;
    showResults();
  };
  const picker = offer(
    element("select", { id: "shown-model", ariaLabel: "Model", onchange }),
    modelChoices().slice(1),
    model,
  );
  const sources = Object.entries(SOURCES).filter(([name]) => figures[name]);
  if (!sources.length) {
    const advice = figures.error ?? "This model was not trained here. Score it on your test drives under Compare.";
    return fill("results", element("div.row", picker), empty("No figures", advice));
  }
  const source = figures[choice.source] ? choice.source : sources[0][0];
  const view = figures[source];
  const kinds = Object.keys(view.kinds);
  const kind = kinds.includes(choice.kind) ? choice.kind : kinds[0];
  const scores = view.kinds[kind];
  const errors = scores.cases.filter((it) => it.true !== it.predicted).sort((a, b) => b.confidence - a.confidence);
  fill(
    "results",
    element(
      "div.row",
      picker,
      element(
        "div.tabs",
        tabs(
          kinds.map((name) => [name, `${capital(name)}s`]),
          kind,
          choose("kind"),
        ),
      ),
      sources.length > 1 && element("div.tabs", tabs(sources, source, choose("source"))),
      figures.fit && element("a.button.push", { href: address("report", { model }), target: "_blank" }, "Full report"),
      element("a.button", { href: "#check" }, "Check and ship"),
    ),
    view.labels_changed &&
      element("p.note", "Labels have changed since these figures were made. Train again to use them."),
    view.seen && element("p.note", `Left out, as this model or its rival was trained on it: ${view.seen}.`),
    element(
      "div.score",
      element("div", element("strong", scores.value?.toFixed(2) ?? "–"), capital(scores.measure)),
      element(
        "div",
        element("h2", scores.outcome),
        element(
          "p.muted",
          `Scored ${source === "fit" ? "in " : ""}${scores.protocol}; 1.00 is perfect. `,
          scores.paper_protocol,
        ),
      ),
    ),
    element(
      "div.row",
      element("h3", "Confusion matrix"),
      element("span.muted", "Click a cell to go to those places."),
      errors.length > 0 &&
        element(
          "button",
          { onclick: () => lookAt("Errors", errors, model) },
          `Go through ${count(errors.length, "error")}`,
        ),
    ),
    matrix(model, scores),
    scores.advice.length > 0 &&
      element(
        "div.note",
        scores.advice.map((line) => element("p", line)),
      ),
    element("div.plots", Object.entries(scores.plots ?? {}).map(plot)),
    element(
      "div",
      view.notes.map((line) => element("p.muted", line)),
    ),
    figures.fit && repeat(figures.fit.command),
  );
}

function matrix(model, { classes, confusion, cases }) {
  const cell = (truth, found, many) => {
    const isRight = truth === found;
    const title = `Labelled ${readable(truth.label)}, found ${readable(found.label)}`;
    const background = many
      ? `rgb(${isRight ? "0 114 178" : "213 94 0"} / ${0.1 + (0.45 * many) / truth.labelled})`
      : "var(--wash)";
    const onclick = () =>
      lookAt(
        title,
        cases.filter((it) => it.true === truth.label && it.predicted === found.label),
        model,
      );
    return element(
      "td",
      element(isRight ? "button.right" : "button", { title, disabled: !many, onclick, style: { background } }, many),
    );
  };
  const heading = (text, title = "") => element("th", { title }, text);
  return element(
    "table.matrix",
    element(
      "tr",
      heading("labelled ↓  found →"),
      classes.map(({ label }) => heading(readable(label))),
      heading("recall", "The share of these labels that the model found"),
    ),
    classes.map((truth, row) =>
      element(
        "tr",
        heading(readable(truth.label)),
        classes.map((found, at) => cell(truth, found, confusion[row][at])),
        element("td", percent(truth.recall)),
      ),
    ),
    element(
      "tr",
      heading("precision", "The share of these findings that were right"),
      classes.map(({ precision }) => element("td", percent(precision))),
    ),
  );
}

const plot = ([name, svg]) =>
  element(
    "div",
    element("h3", PLOTS[name]),
    element("img", { alt: PLOTS[name], src: `data:image/svg+xml;base64,${svg}` }),
  );

function repeat(command) {
  const onclick = () => navigator.clipboard.writeText(command).then(() => say("Copied."));
  const where = element("span.muted", "Run it in ", element("code", folder.folder));
  return [
    element(
      "div.row",
      element("h3", "The command that repeats this run"),
      where,
      element("button.push", { onclick }, "Copy"),
    ),
    element("pre", { id: "command" }, command),
  ];
}
