// Times that staff took by hand, for a new visit or an earlier one.

import { Mistake, newId } from "./api.js";
import { byId, el, fill, redraw, whenUntouched } from "./dom.js";
import { readAge, readCode, readNumber } from "./fields.js";
import { say, sayTime } from "./language.js";
import { addPad } from "./pad.js";
import { command, onSubmit } from "./staff-actions.js";
import { joinButton, readVisits, visitCard } from "./staff-visits.js";

const LEAVE_JOINED_AFTER_S = 60;

let joined = null;
let enteredId = null;
let requestId = newId(); // Saving again, after a lost reply, then makes no second visit.
let leastWalkS = 1;

export function setCourse({ course_m: metres, least_walk_s }) {
  leastWalkS = least_walk_s;
  redraw(byId("walk-title"), metres, () =>
    say(`Walk, ${metres} m out and back (s)`, `步行 ${metres} 米往返（秒）`),
  );
}

export function joinVisit(visit) {
  byId("times").reset();
  joined = visit.id;
  byId("times-code").value = visit.code;
  fill(byId("joining"), say("Adding to the visit of ", "补录到这次记录："), sayTime(visit.time));
}

/** Or the next visitor's times would go into this one's visit. */
export function leaveJoinedVisit() {
  if (joined) byId("times").reset();
}

function showEntered(visit) {
  enteredId = visit?.id;
  fill(byId("entered"), visit && visitCard(
    visit,
    el("strong", {}, say(visit.advice.en, visit.advice.zh)),
    el("p", { class: "note" }, say("This is a screening aid, not a diagnosis.", "本测试仅用于筛查，不是诊断。")),
    el("div", { class: "actions" }, joinButton(visit, say("Correct a time", "更正时间"))),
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
    fill(byId("joining"), say("That visit has been deleted.", "这次记录已结束或已删除。"));
  }
}

function readEntry() {
  const entry = {
    walk_s: readNumber(byId("walk-s"), leastWalkS, 300, "The walk's time", "步行时间"),
    tug_s: readNumber(byId("tug-s"), 3, 300, "The Timed Up and Go", "起立行走时间"),
    unable: ["walk", "tug"].filter((test) => byId(`${test}-unable`).checked),
    age: readAge(byId("times-age")),
    code: readCode(byId("times-code")),
    fell_past_year: JSON.parse(byId("times-fell").value),
    walking_aid: JSON.parse(byId("times-aid").value),
    visit: joined,
    request_id: requestId,
  };
  if (!entry.walk_s && !entry.tug_s && !entry.unable.length && !joined) {
    throw new Mistake("Give a time, or tick the test that they could not do.", "请填写时间，或勾选无法完成的测试。");
  }
  if (entry.unable.some((test) => entry[`${test}_s`])) {
    throw new Mistake("A test has both a time and “unable”. Keep one.", "同一项测试既有时间又勾选了“无法完成”，请只留一项。");
  }
  return entry;
}

addPad("times-pad", { hasPoint: true });
byId("times").addEventListener("reset", () => {
  joined = null;
  fill(byId("joining"));
  showEntered(null);
  requestId = newId();
});
whenUntouched(() => LEAVE_JOINED_AFTER_S, () => {
  if (!joined) return;
  leaveJoinedVisit();
  fill(byId("joining"), say("No time was added. What you enter now makes a new visit.", "补录已取消。现在录入的内容将成为一条新记录。"));
});
onSubmit("times", async () => {
  const visit = await command("visit_enter", readEntry());
  byId("times").reset();
  showEntered(visit);
  byId("entered").scrollIntoView();
  return say("Saved.", "已保存。");
});
