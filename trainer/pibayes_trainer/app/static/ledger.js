// How a ledger was read, and the choices about it that are remembered.

import { button, el, fill, redraw } from "./dom.js";
import { field, grid, lines } from "./frame.js";
import { message, say } from "./language.js";
import { select } from "./reading.js";

const [SHEET, NO_COLUMN] = ["(sheet)", "-"];
const ROLES = {
  unit: message("Lift", { context: "ledger" }),
  symptom: message("Symptom", { context: "ledger" }),
  reported: message("Reported", { context: "ledger" }),
  reported_time: message("Report: hour"),
  restored: message("Restored", { context: "ledger" }),
  restored_time: message("Restore: hour"),
  state: message("Repaired or not"),
};
const MISSING = {
  unit: message("Which column names the lift? Choose “Lift” above it."),
  reported: message("Which column says when the fault was reported? Choose “Reported” above it."),
  restored: message("Which column shows that a fault is repaired? Choose “Restored” or “Repaired or not” above it."),
};
const DATE_ORDERS = { "": message("Choose…"), dmy: message("Day, month, year"), mdy: message("Month, day, year"), ymd: message("Year, month, day") };

/** Each role's headings, with a time of day as a role of its own. */
function split({ unit, symptom, state, reported, restored }) {
  return {
    unit, symptom, state,
    reported: reported.slice(0, 1), reported_time: reported.slice(1),
    restored: restored.slice(0, 1), restored_time: restored.slice(1),
  };
}

function drawRows(seen, choose) {
  const hasSheets = seen.roles.unit.includes(SHEET) || seen.sheets_read.length > 1;
  const [columns, roles] = [[...(hasSheets ? [SHEET] : []), ...seen.headings], split(seen.roles)];
  const roleOf = (name) => Object.keys(roles).find((role) => roles[role].includes(name)) ?? "";
  function assign(name, role) {
    for (const each in roles) roles[each] = roles[each].filter((other) => other !== name);
    if (role) roles[role] = role === "unit" ? columns.filter((each) => each === name || roles.unit.includes(each)) : [name];
    choose("column", Object.fromEntries(Object.entries(roles).map(([each, names]) => [each, names.join("+") || NO_COLUMN])));
  }
  const heading = (name) => el("label", { class: "role" },
    select([["", () => "—"], ...Object.entries(name === SHEET ? { unit: ROLES.unit } : ROLES)], roleOf(name),
      (role) => assign(name, role), { "data-column": name }),
    name === SHEET ? say("Sheet's name") : name);
  const problemsAt = (row, name) => seen.problems.filter((each) => each.row === row?.place && each.column === name);
  const cell = (row, name) => el("div", {},
    el("div", { class: "written" }, name === SHEET ? row.sheet : row.cells[seen.headings.indexOf(name)]),
    problemsAt(row, name).map((each) => el("div", { class: "beside" }, say(each.message))));
  return grid(
    [message("Row", { context: "ledger" }), ...columns.map(heading)],
    seen.rows.map((row) => [row.line, ...columns.map((name) => cell(row, name))]),
    (row, column) => (problemsAt(seen.rows[row], columns[column - 1]).length ? "bad" : row < 0 && roleOf(columns[column - 1]) && "chosen"));
}

function drawDates({ lacks_year, lacks_date_order, choices }, choose) {
  const [status, year] = [el("div"), el("input", { type: "number", min: 1900, max: 2200, required: "", value: choices.year ?? "" })];
  const submit = (event) => {
    event.preventDefault();
    choose("year", year.valueAsNumber, status);
  };
  return [
    lacks_year && el("form", { class: "row", submit },
      field(message("The dates have no year. In which year is the oldest row?"), year),
      el("button", { class: choices.year ? "" : "primary" }, say("Use this year"))),
    (lacks_date_order || choices.date_order) && el("div", { class: "row" }, field(message("How are the dates written?"),
      select(Object.entries(DATE_ORDERS), choices.date_order, (order) => choose("date_order", order || null, status)))),
    status,
  ];
}

const quoted = (names) => names.map((name) => `“${name}”`).join(", ");

function drawAlike({ alike, choices }, choose) {
  const isNew = (group) => !group.every((name) => choices.apart?.includes(name));
  function merge([name, ...others]) {
    const renamed = (each) => (others.includes(each) ? name : each);
    choose("same", { ...choices.same, ...Object.fromEntries(others.map((other) => [other, name])) });
    if (choices.only_lifts) choose("only_lifts", [...new Set(choices.only_lifts.map(renamed))]);
    if (choices.importance) choose("importance", Object.fromEntries(Object.keys(choices.importance).map((each) => [renamed(each), 1])));
  }
  return alike.filter(isNew).map((group) => el("div", { class: "warning" },
    say("Are these the same lift? {names}", { names: quoted(group) }),
    el("div", { class: "row" },
      button(say("Yes, one lift"), () => merge(group)),
      button(say("No, keep them apart"), () => choose("apart", [...(choices.apart ?? []), ...group])))));
}

/** Never folded away: another estate's ledger may have the same headings. */
function drawApplied({ choices }, choose) {
  const without = (other) => Object.fromEntries(Object.entries(choices.same).filter(([each]) => each !== other));
  const line = (words, label, undo) => el("div", {}, say(words), " ", button(say(label), undo, "quiet"));
  const listed = (key, names, words) => names.length > 0 && line(words(quoted(names)), message("Forget this"), () => choose(key, null));
  const applied = [
    ...Object.entries(choices.same ?? {}).map(([other, name]) =>
      line(message("“{other}” counts as “{name}”.", { other, name }), message("Separate them"), () => choose("same", without(other)))),
    listed("importance", Object.keys(choices.importance ?? {}), (names) => message("Lifts that matter most: {names}.", { names })),
    listed("only_lifts", choices.only_lifts ?? [], (names) => message("A building's only lift: {names}.", { names })),
    listed("urgent", choices.urgent ?? [], (names) => message("Also urgent: {names}.", { names })),
  ].filter(Boolean);
  return applied.length > 0 && el("div", { class: "applied" },
    el("strong", {}, say("Your choices for every ledger with these headings. Check that they suit this one.")), applied);
}

function drawForgetting({ choices }, choose) {
  return [
    choices.apart && button(say("Ask again about names that look alike"), () => choose("apart", null), "quiet"),
    choices.column && button(say("Forget my choice of columns"), () => choose("column", null), "quiet"),
  ];
}

function drawSite(units, choices, choose) {
  const tick = (name, isOn, label, save) => el("label", { class: "tick" },
    el("input", { type: "checkbox", "data-lift": name, ...(isOn && { checked: "" }), change: (event) => save(event.target.checked) }), say(label));
  const toggled = (names, name, isOn) => [...names.filter((each) => each !== name), ...(isOn ? [name] : [])];
  const [important, only] = [() => Object.keys(choices().importance ?? {}), () => choices().only_lifts ?? []];
  const row = (name) => [
    name,
    el("div", { class: "ticks" }, tick(name, important().includes(name), message("Matters most"), (isOn) =>
      choose("importance", Object.fromEntries(toggled(important(), name, isOn).map((each) => [each, 1])))),
    tick(name, only().includes(name), message("The building's only lift"), (isOn) => choose("only_lifts", toggled(only(), name, isOn)))),
  ];
  const [status, words] = [el("div"), el("input", { value: (choices().urgent ?? []).join(", ") })];
  const save = () => choose("urgent", words.value.split(/[,;\uff0c\u3001\uff1b]/).map((word) => word.trim()).filter(Boolean), status);
  words.addEventListener("change", save);
  return [
    el("div", { class: "row" }, field(message("Your own urgent words or codes, with commas between"), words), button(say("Keep these words"), save)),
    el("p", { class: "hint" }, say("The usual words for someone trapped or hurt, or a fire, are urgent already.")),
    status,
    units.length > 0 && el("div", { class: "lifts" }, grid([ROLES.unit, message("Comes before other lifts, but after anything urgent")], units.map(row))),
  ];
}

/** `remember(ledger, name, value, place)` stores a choice, and shows any problem with it in `place`. */
export function ledgerView(remember) {
  const [problems, dates, alike, applied, rows, forgetting, notices, site, status, rowsTitle, siteTitle] = Array.from({ length: 11 }, () => el("div"));
  const reading = el("details", {}, el("summary", {}, rowsTitle),
    el("p", { class: "hint" }, say("Above each column is what it was taken for. Correct it once: it is remembered for ledgers with these headings.")),
    rows, forgetting, notices);
  let [seen, files] = [null, 0];
  function choose(name, value, place = status) {
    seen.choices[name] = value;
    remember(seen.ledger, name, value, place);
  }

  function show(now, isNewFile) {
    seen = now;
    files += isNewFile;
    const { choices, units } = seen;
    const isInCell = (each) => each.row !== null && seen.headings.includes(each.column);
    const [cellCount, focused] = [seen.problems.filter(isInCell).length, document.activeElement.dataset?.column];
    const general = seen.missing.length ? seen.missing.map((role) => MISSING[role]) : seen.problems.filter((each) => !isInCell(each)).map((each) => each.message);
    if (!seen.is_readable && !general.length && !seen.lacks_year && !seen.lacks_date_order) general.push(message("Mend the marked cell in your ledger, save it and drop it in again."));
    fill(problems, general.map((words) => el("p", { class: seen.is_readable ? "warning" : "problem", role: "alert" }, say(words))));
    fill(rowsTitle, say("Rows: {count}. Cells to check: {cells}.", { count: seen.row_count, cells: cellCount }));
    fill(siteTitle, say("Lifts that come first: {lifts}. Your own urgent words: {words}.", {
      lifts: units.filter((name) => choices.importance?.[name] || choices.only_lifts?.includes(name)).length, words: choices.urgent?.length ?? 0,
    }));
    if (isNewFile || !seen.is_readable) reading.open = seen.is_new || !seen.is_readable || cellCount > 0;
    redraw(dates, [files, seen.lacks_year, seen.lacks_date_order, choices.year, choices.date_order], () => drawDates(seen, choose));
    redraw(site, [files, units], () => drawSite(units, () => seen.choices, choose));
    fill(alike, drawAlike(seen, choose));
    fill(rows, drawRows(seen, choose));
    fill(forgetting, drawForgetting(seen, choose));
    fill(applied, drawApplied(seen, (name, value) => {
      choose(name, value);
      redraw(site, null, () => []); // Its ticks and words would bring back what was forgotten.
    }));
    fill(notices, lines(seen.notices, "hint"));
    [...rows.querySelectorAll("select")].find((each) => each.dataset.column === focused)?.focus({ preventScroll: true });
  }

  return { show, node: el("div", { class: "ledger" }, problems, dates, alike, applied, reading, el("details", {}, el("summary", {}, siteTitle), site), status) };
}
