// A table: learn to predict one column, and score a new file.
// A new choice takes away the results of the old one, so that nobody saves the wrong model.

import { button, byId, el, fill } from "./dom.js";
import { Problem, api, attempt, card, download, dropZone, field, follow, grid, kept, lines, problemNote, viewLink } from "./frame.js";
import { message, say } from "./language.js";
import { readingChoices, select } from "./reading.js";

const TABLES = ".csv,.tsv,.txt,.xlsx,.xlsm,.xls,.xlsb,.ods";
const state = kept("table");
const [fileStep, rowsPlace, labelStep, verdictStep, modelPlace, newFilePlace, scoredPlace] = Array.from({ length: 7 }, () => el("div"));
let [table, choices, newChoices] = [];
let blameLabel = () => {};

/** Late answers to an earlier question go to the old element, which is no longer on the page. */
function renew(place) {
  const inner = el("div");
  fill(place, inner);
  return inner;
}

function forget(...tasks) {
  for (const name of tasks) {
    if (state[name]) api("cancel", { task: state[name] }).catch(() => {});
    state[name] = null;
  }
}

const sayCount = ({ name }, { row_count, own_columns }) =>
  el("p", {}, say("{name}: {rows} rows, {columns} columns. The first rows:", { name, rows: row_count.toLocaleString("en"), columns: own_columns }));

function drawRows(problem) {
  const { headings, rows, lines: numbers, notices } = table;
  const classOf = (row, place) => {
    const name = headings[place - 1];
    const isBad = place > 0 && name === problem?.column && (row < 0 || numbers[row] === problem.row);
    return `short ${isBad ? "bad" : place > 0 && name === state.label ? "chosen" : ""}`;
  };
  fill(rowsPlace, sayCount(state.file, table),
    grid([message("Row", { context: "of a table" }), ...headings], rows.map((row, place) => [numbers[place], ...row]), classOf),
    lines(notices, "hint"));
}

function takeFile([file]) {
  forget("training", "reporting");
  Object.assign(state, { file, reading: {} });
  showFile();
}

function showFile() {
  choices = readingChoices(state.reading, (reading) => {
    state.reading = reading;
    dropModel();
    readRows();
  });
  fileStep.classList.add("filled");
  fill(fileStep.lastChild, rowsPlace, choices.node);
  showVerdict();
  readRows();
}

function readRows() {
  const place = renew(rowsPlace);
  labelStep.inert = true;
  attempt(place, async () => {
    const found = await api("table/preview", { file: state.file.id, reading: state.reading })
      .then(({ task }) => follow(task, place, message("Reading the file…")))
      .catch(asAnswer);
    if (!place.isConnected) return;
    choices.offerSheets(found.sheets ?? []);
    const isShown = choices.blame(found.problem);
    if (found.problem) {
      fill(labelStep);
      return isShown || fill(place, problemNote(found.problem));
    }
    table = found.table;
    if (!table.headings.includes(state.label)) state.label = "";
    state.ignore = (state.ignore ?? []).filter((name) => table.headings.includes(name));
    drawRows();
    showLabel();
  });
}

function asAnswer(problem) {
  if (problem instanceof Problem) return { problem };
  throw problem;
}

function showLabel() {
  const note = el("div");
  const label = select([["", message("Choose…")], ...table.headings.map((name) => [name, name])], state.label, (name) => {
    state.label = name;
    dropModel();
    drawRows();
  });
  blameLabel = (problem) => {
    label.ariaInvalid = problem?.field === "label" ? "true" : null;
    fill(note, problem && problemNote(problem));
  };
  const leaveOut = (name) => {
    const box = el("input", { type: "checkbox", change: () => {
      state.ignore = box.checked ? [...state.ignore, name] : state.ignore.filter((other) => other !== name);
      dropModel();
    } });
    box.checked = state.ignore.includes(name);
    return el("label", {}, box, name);
  };
  labelStep.inert = false;
  fill(labelStep, card(message("What should it predict?"),
    el("p", { class: "hint" }, say("Choose the column that holds each row's answer, such as yes or no.")),
    el("div", { class: "row" }, field(message("Column to predict"), label), button(say("Learn from this table"), train, "primary")),
    note,
    el("details", state.ignore.length ? { open: "" } : {}, el("summary", {}, say("Leave out some columns")),
      el("p", { class: "hint" }, say("Tick any that is only known afterwards. It would make the model look better than it is.")),
      el("div", { class: "ticks" }, table.headings.map(leaveOut)))));
}

function dropModel() {
  forget("training", "reporting");
  blameLabel(null);
  showVerdict();
}

async function train({ currentTarget: pressed }) {
  dropModel();
  const { file, reading, label, ignore } = state;
  pressed.disabled = true;
  const { task, problem } = await api("table/train", { file: file.id, reading, label, ignore }).catch(asAnswer);
  pressed.disabled = false;
  if (problem) return blame(problem);
  const isOutdated = Object.entries({ file, reading, label, ignore }).some(([key, asked]) => state[key] !== asked);
  if (isOutdated) return api("cancel", { task });
  state.training = task;
  showVerdict();
  verdictStep.scrollIntoView({ block: "nearest" });
}

function blame(problem) {
  if (table) drawRows(problem);
  if (!choices.blame(problem)) blameLabel(problem);
}

function showVerdict() {
  const place = el("div");
  fill(verdictStep, state.training && card(message("Does it work?"), place));
  if (!state.training) return state.isModelNew && useModel(null);
  attempt(place, async () => {
    const trained = await follow(state.training, place, message("Learning, and testing on rows it has not seen…")).catch(asAnswer);
    if (!place.isConnected) return;
    if (trained.problem) {
      dropModel();
      return blame(trained.problem);
    }
    const [verdict, ...meaning] = trained.opening;
    const [buttons, report] = [el("div", { class: "row" }, download(trained.model, message("Save the model"), "primary")), el("div")];
    fill(place, el("p", { class: `verdict ${trained.is_useful ? "" : "warning"}`, role: "status" }, say(verdict)),
      meaning.map((words) => el("p", {}, say(words))), lines(trained.cautions, "warning"),
      el("details", {}, el("summary", {}, say("More about this test")), lines(trained.details, "hint")), buttons, report);
    if (state.reporting !== trained.report.task) {
      state.reporting = trained.report.task;
      useModel(trained.model, true);
      verdictStep.scrollIntoView({ block: "nearest" });
    }
    await attempt(report, async () => {
      const { report: page } = await follow(state.reporting, report, message("Writing the report…"));
      buttons.append(viewLink(page, message("Read the report")), download(page, message("Save the report")));
    });
  });
}

function useModel(model, isModelNew = false) {
  Object.assign(state, { model, isModelNew });
  showModel();
  score();
}

function showModel() {
  fill(modelPlace, el("div", { class: state.model ? "filled" : "" }, dropZone({
    label: state.model ? message("Using the model {name}", { name: state.model.name }) : message("Have a model from another day? Drop it here"),
    hint: message("It is the .json file that you saved."),
    accept: ".json",
    onFiles: async ([model]) => useModel(await api("table/model", { model: model.id }).then(() => model)),
  })));
  newFilePlace.hidden = !state.model;
}

function takeNewFile([newFile]) {
  Object.assign(state, { newFile, newReading: {} });
  showNewFile();
  return score();
}

function showNewFile() {
  newChoices = readingChoices(state.newReading, (newReading) => {
    state.newReading = newReading;
    score();
  });
  newFilePlace.classList.add("filled");
  fill(newFilePlace.lastChild, scoredPlace, newChoices.node);
}

function score() {
  forget("scoring");
  return showScored();
}

function showScored() {
  const place = renew(scoredPlace);
  if (!state.model || !state.newFile) return;
  attempt(place, async () => {
    const scored = await (async () => {
      const task = state.scoring ?? (await api("table/predict", { model: state.model.id, file: state.newFile.id, reading: state.newReading })).task;
      if (place.isConnected) state.scoring = task;
      return follow(task, place, message("Predicting…"));
    })().catch(asAnswer);
    if (!place.isConnected) return;
    newChoices.offerSheets(scored.sheets ?? []);
    if (newChoices.blame(scored.problem)) return;
    if (scored.problem) return fill(place, problemNote(scored.problem));
    // The answer, its probability and its reasons come straight after the column that names the row.
    const { headings, rows, own_columns: own, notices } = scored.table;
    const arranged = (row) => [row[0], ...row.slice(own, own + 4), ...row.slice(1, own)];
    fill(place, sayCount(state.newFile, scored.table), lines(notices, "warning"),
      grid(arranged(headings), rows.map(arranged), (_, column) => ({ 1: "chosen", 3: "long" })[column] ?? "short"),
      el("div", { class: "row" }, download(scored.file, message("Save all the predictions"), "primary")));
  });
}

export function start(root) {
  const hint = message("Excel or CSV, with one row for each person or case.");
  fill(fileStep, dropZone({ label: message("Drop your table here"), hint, accept: TABLES, onFiles: takeFile }), el("div"));
  fill(newFilePlace, dropZone({ label: message("Drop the new rows here"), hint: message("The same columns as before. The answer may be missing."), accept: TABLES, onFiles: takeNewFile }), el("div"));
  newFilePlace.classList.add("spaced");
  fill(root,
    el("h1", {}, say("Predict from a table")),
    el("p", { class: "lead" }, say("pibayes learns from rows whose answer you know, and tells you how far to trust it.")),
    card(message("Your table"), fileStep), labelStep, verdictStep,
    el("section", { class: "card" }, el("h2", {}, say("Score a new file")), modelPlace, newFilePlace));
  byId("language").addEventListener("click", score); // The predictions' file has one language.
  showModel();
  if (state.newFile) showNewFile();
  showScored();
  if (state.file) showFile();
}
