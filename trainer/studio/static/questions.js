// What a file leaves open, asked as a form. Each box is one of the commands' reading options.
import { element, offer } from "../common/dom.js";
import { closeDialog, showDialog } from "./controls.js";
import { folder, refresh } from "./folder.js";
import { get, post } from "./server.js";

const COLUMNS = [
  "timestamp",
  "x-accel",
  "y-accel",
  "z-accel",
  "speed",
  "x-gyro",
  "y-gyro",
  "z-gyro",
  "gps-timestamp",
  "lat",
  "lon",
];

function columnBox(column) {
  const box = element("input", { name: `columns:${column}` });
  box.setAttribute("list", "headings");
  return element("label.muted", column, box);
}

function answersOf(form) {
  const answers = {};
  for (const [box, value] of new FormData(form)) {
    const [name, column] = box.split(":");
    if (value) (answers[name] ??= []).push(column ? `${column}=${value === "-" ? "" : value}` : value);
  }
  return answers;
}

function answerBox({ name, flag, help, example, choices, is_file }) {
  const question = element("span", element("code", flag), " ", help);
  if (name === "columns")
    return element(
      "div",
      element(
        "p",
        element("code", flag),
        " Give the heading or the number of each column that was not recognised; a dash leaves it out.",
      ),
      element("div.columns", COLUMNS.map(columnBox)),
    );
  const listed = is_file ? folder.companions : choices;
  const box = listed
    ? offer(
        element("select", { name }),
        ["", ...listed].map((choice) => [choice, choice]),
      )
    : element("input", { name, placeholder: example });
  return element("label.field", question, box);
}

/** The options that the message names come first. */
export async function ask(drive, message, afterwards) {
  const questions = await get("questions");
  const named = questions.filter(({ flag }) => message.includes(flag));
  const problem = element("p.note", { hidden: !message }, message);
  const others = questions.filter((question) => !named.includes(question));
  const form = element(
    "form.stack",
    problem,
    element(
      "datalist",
      { id: "headings" },
      [...message.matchAll(/'([^']+)'[, ]/g)].map(([, heading]) => new Option(heading)),
    ),
    named.map(answerBox),
    element(
      "details",
      { open: !named.length },
      element("summary", "Other things to say about the file"),
      others.map(answerBox),
    ),
    element(
      "div.row",
      element("button.primary", "Read it"),
      element("span.muted", "A clean copy goes into the folder “imported”. The file itself stays as it is."),
    ),
  );
  form.onsubmit = async (event) => {
    event.preventDefault();
    event.submitter.disabled = true;
    try {
      await post("import", { drive: drive.key }, answersOf(form));
    } catch (error) {
      Object.assign(problem, { hidden: false, textContent: error.message });
      form.querySelector("details").open ||= others.some(({ flag }) => error.message.includes(flag));
      event.submitter.disabled = false;
      return;
    }
    closeDialog();
    await refresh();
    await afterwards();
  };
  showDialog(`How to read ${drive.key}`, form);
}
