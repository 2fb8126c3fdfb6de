// Times that staff took by hand, for a new visit or an earlier one.

import { Mistake, newId } from "./api.js";
import { byId, el, fill, redraw, whenUntouched } from "./dom.js";
import { addPad, readAge, readCode, readNumber } from "./fields.js";
import { given, message, say, sayTime } from "./language.js";
import { command, onSubmit } from "./staff-actions.js";
import { followUpButton, joinButton, visitCard } from "./staff-visit-card.js";
import { printButton } from "./staff-visit-print.js";
import { readVisits } from "./staff-visits.js";

const LEAVE_JOINED_AFTER_S = 60;
const ANSWERS = {
  fell_past_year: "times-fell",
  fall_was_serious: "times-serious",
  unsteady: "times-unsteady",
  worried: "times-worried",
  walking_aid: "times-aid",
};
const TESTS = ["walk", "tug"];

let joined = null; // The stored visit, as the form last showed it.
let enteredId = null;
let requestId = newId(); // Saving again, after a lost reply, then makes no second visit.
let leastWalkS = 1;

export function setCourse({ course_m: metres, least_walk_s }) {
  leastWalkS = least_walk_s;
  redraw(byId("walk-title"), metres, () =>
    say("Walk, {metres} m out and back (s)", { metres }),
  );
}

function offerSeriousness() {
  const hasFallen = byId("times-fell").value === "true";
  byId("times-serious").closest("label").hidden = !hasFallen;
  if (!hasFallen) byId("times-serious").value = "null";
}

/** What each control, by its id, shows for a visit. */
const controlsOf = ({ code, measures, unable }) => ({
  ...Object.fromEntries(TESTS.map((test) => [`${test}-s`, String(measures[`${test}_s`] ?? "")])),
  ...Object.fromEntries(TESTS.map((test) => [`${test}-unable`, unable.includes(test)])),
  ...Object.fromEntries(Object.entries(ANSWERS).map(([name, id]) => [id, String(name in measures ? measures[name] === "yes" : null)])),
  "times-age": String(measures.age ?? ""),
  "times-code": code,
});

const propertyOf = (id) => (byId(id).type === "checkbox" ? "checked" : "value");
const shownIn = (id) => byId(id)[propertyOf(id)];
const isEdited = (id) => !joined || shownIn(id) !== controlsOf(joined)[id];

/** An edit stays, unless a colleague has changed that same field. */
function showStored(visit) {
  for (const [id, value] of Object.entries(controlsOf(visit))) {
    if (!joined || value !== controlsOf(joined)[id]) byId(id)[propertyOf(id)] = value;
  }
  joined = visit;
  offerSeriousness();
}

export function joinVisit(visit) {
  byId("times").reset();
  showStored(visit);
  fill(byId("joining"), say("Adding to the visit of "), sayTime(visit.time));
}

/** Or the next visitor's times would go into this one's visit. */
export function leaveJoinedVisit() {
  if (joined) byId("times").reset();
}

function showEntered(visit) {
  enteredId = visit?.id;
  fill(byId("entered"), visit && visitCard(
    visit,
    visit.band && el("strong", {}, say(given(visit.advice))),
    el("p", { class: "note" }, say("This is a screening aid, not a diagnosis.")),
    el("div", { class: "actions" },
      joinButton(visit, say("Correct a time")),
      printButton(visit),
      followUpButton(visit)),
  ));
}

/** Another page may have corrected or deleted the visit that is shown here. */
export async function refreshStopwatch() {
  const id = joined?.id ?? enteredId;
  if (!id) return;
  const [visit] = await readVisits({ visit: id, refresh: "" });
  if (id === enteredId) showEntered(visit);
  if (id === joined?.id && !visit) {
    leaveJoinedVisit();
    fill(byId("joining"), say("That visit has been deleted."));
  }
}

/** Only what was edited, so that a sensor's walk is not replaced by its own time. */
function readEdits() {
  const edits = { unable: [], remove: [] };
  const put = (name, value, field = name) => (value === null ? edits.remove.push(name) : (edits[field] = value));
  const times = { walk: [leastWalkS, message("The walk's time")], tug: [3, message("The Timed Up and Go")] };
  for (const [test, [leastS, title]] of Object.entries(times)) {
    if (!isEdited(`${test}-s`) && !isEdited(`${test}-unable`)) continue;
    const seconds = readNumber(byId(`${test}-s`), leastS, 300, title);
    if (!shownIn(`${test}-unable`)) put(test, seconds, `${test}_s`);
    else if (seconds) throw new Mistake("A test has both a time and “unable”. Keep one.");
    else edits.unable.push(test);
  }
  if (isEdited("times-age")) put("age", readAge(byId("times-age")));
  if (isEdited("times-code")) put("code", readCode(byId("times-code")) || null);
  for (const [name, id] of Object.entries(ANSWERS)) {
    if (isEdited(id)) put(name, JSON.parse(shownIn(id)));
  }
  return edits;
}

function saveNew() {
  const { remove, ...entry } = readEdits();
  if (TESTS.every((test) => remove.includes(test))) {
    throw new Mistake("Give a time, or tick the test that they could not do.");
  }
  return command("visit_enter", { ...entry, request_id: requestId });
}

/** Nobody corrects what they have not seen. A clash of codes is the service's to refuse. */
async function saveCorrection() {
  const [opened, edits] = [joined, readEdits()];
  const [stored = opened] = await readVisits({ visit: opened.id });
  const [was, now] = [opened, stored].map(controlsOf);
  const isUnseen = (id) => id !== "times-code" && now[id] !== was[id] && now[id] !== shownIn(id);
  if (Object.keys(now).some(isUnseen)) {
    if (joined === opened) showStored(stored);
    throw new Mistake("Someone has changed this visit since you opened it. Check the form, and save again.");
  }
  // Saving judges a visit afresh, and an old one keeps its band unless it is corrected.
  if (!Object.keys(was).some(isEdited)) throw new Mistake("Nothing was changed.");
  return command("visit_enter", { ...edits, visit: opened.id });
}

addPad("times-pad", { hasPoint: true });
byId("times-fell").addEventListener("change", offerSeriousness);
byId("times").addEventListener("reset", () => {
  byId("times-serious").closest("label").hidden = true;
  joined = null;
  fill(byId("joining"));
  showEntered(null);
  requestId = newId();
});
whenUntouched(() => LEAVE_JOINED_AFTER_S, () => {
  if (!joined) return;
  leaveJoinedVisit();
  fill(byId("joining"), say("No time was added. What you enter now makes a new visit."));
});
onSubmit("times", async () => {
  const visit = await (joined ? saveCorrection() : saveNew());
  byId("times").reset();
  showEntered(visit);
  byId("entered").scrollIntoView();
  return say("Saved.");
});
