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

let joined = null;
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

export function joinVisit(visit) {
  byId("times").reset();
  joined = visit.id;
  byId("times-code").value = visit.code;
  for (const [name, id] of Object.entries(ANSWERS)) {
    byId(id).value = name in visit.measures ? visit.measures[name] === "yes" : "null";
  }
  offerSeriousness();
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
  const id = joined ?? enteredId;
  if (!id) return;
  const [visit] = await readVisits({ visit: id, refresh: "" });
  if (id === enteredId) showEntered(visit);
  if (id === joined && !visit) {
    leaveJoinedVisit();
    fill(byId("joining"), say("That visit has been deleted."));
  }
}

function readEntry() {
  const entry = {
    walk_s: readNumber(byId("walk-s"), leastWalkS, 300, message("The walk's time")),
    tug_s: readNumber(byId("tug-s"), 3, 300, message("The Timed Up and Go")),
    unable: ["walk", "tug"].filter((test) => byId(`${test}-unable`).checked),
    age: readAge(byId("times-age")),
    code: readCode(byId("times-code")),
    ...Object.fromEntries(Object.entries(ANSWERS).map(([name, id]) => [name, JSON.parse(byId(id).value)])),
    visit: joined,
    request_id: requestId,
  };
  if (!entry.walk_s && !entry.tug_s && !entry.unable.length && !joined) {
    throw new Mistake("Give a time, or tick the test that they could not do.");
  }
  if (entry.unable.some((test) => entry[`${test}_s`])) {
    throw new Mistake("A test has both a time and “unable”. Keep one.");
  }
  return entry;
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
  const visit = await command("visit_enter", readEntry());
  byId("times").reset();
  showEntered(visit);
  byId("entered").scrollIntoView();
  return say("Saved.");
});
