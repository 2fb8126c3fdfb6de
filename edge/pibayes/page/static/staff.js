// The staff page: signing in and out, the tabs, and keeping them fresh.

import { Mistake, get, post } from "./api.js";
import { button, byId, redraw, settle, whenUntouched } from "./dom.js";
import { addPad } from "./fields.js";
import { say } from "./language.js";
import { action, actionButton, clearNotices, staffEvents, onSubmit } from "./staff-actions.js";
import { acknowledge, drawAlerts } from "./staff-alerts.js";
import { drawHealth } from "./staff-health.js";
import { drawLifts } from "./staff-lifts.js";
import { joinVisit, leaveJoinedVisit, refreshStopwatch, setCourse } from "./staff-stopwatch.js";
import { refreshVisits, showVisits } from "./staff-visits.js";
import { emergencyTitle, watch } from "./watch.js";

const REFRESH_MS = 2000;
const LEAVE_AFTER_S = 240;
const LEAVE_PIN_PAD_AFTER_S = 60;
const COVER_AGAIN_AFTER_S = 30;

const tabs = [...document.querySelectorAll("nav button")];
let isSignedIn = null;
let setAsideId = null;
let isLeaving = false;
let refreshes = 0;
let visitsRevision = null;

function showTab(name, alertId) {
  clearNotices();
  leaveJoinedVisit();
  settle(byId(name));
  for (const tab of tabs) {
    tab.setAttribute("aria-current", tab.value === name);
    byId(tab.value).hidden = tab.value !== name;
  }
  if (name === "visits") action(() => showVisits("", alertId))();
}

function setSignedIn(now) {
  if (now === isSignedIn || isLeaving) return;
  // Loading afresh leaves no visitor's record behind in the page.
  if (isSignedIn) return location.reload();
  isSignedIn = now;
  byId("login").hidden = now;
  byId("signed-in").hidden = !now;
  if (now) showTab("alerts");
  byId(now ? "tab-alerts" : "pin").focus();
}

async function refresh() {
  const number = ++refreshes;
  try {
    const overview = await get("staff/overview");
    if (number !== refreshes) return;
    for (const draw of [drawAlerts, drawHealth, drawLifts]) draw(overview);
    byId("stale").hidden = true;
    setSignedIn(true);
  } catch (error) {
    if (error.status !== 401) byId("stale").hidden = false;
    else if (number === refreshes) setSignedIn(false);
  }
}

function loginMistake({ error, tries_left, wait_s }) {
  const minutes = Math.ceil(wait_s / 60);
  if (error === "wrong") return new Mistake("Wrong PIN. Tries left: {tries_left}", { tries_left });
  if (error === "locked") return new Mistake("Too many tries. Wait {minutes} min.", { minutes });
  return error === "no_pin" ? new Mistake("Set a PIN first.") : null;
}

async function leave() {
  isLeaving = true;
  try {
    await post("staff/logout");
  } catch (error) {
    isLeaving = false;
    throw error;
  }
  location.assign("/");
}

addPad("pin-pad");
onSubmit("login", async () => {
  const pin = byId("pin").value;
  if (!pin) throw new Mistake("Type the PIN first.");
  byId("login").reset();
  try {
    await post("staff/login", { pin });
  } catch (error) {
    throw loginMistake(error.body) ?? error;
  }
});
byId("leave").addEventListener("click", action(leave));
for (const tab of tabs) tab.addEventListener("click", () => showTab(tab.value));
staffEvents.addEventListener("changed", refresh);
staffEvents.addEventListener("signed-out", () => setSignedIn(false));
staffEvents.addEventListener("find", ({ detail }) => showTab("visits", detail));
staffEvents.addEventListener("join", ({ detail }) => {
  showTab("stopwatch");
  joinVisit(detail);
  byId("walk-s").focus();
});
whenUntouched(() => (isSignedIn ? LEAVE_AFTER_S : LEAVE_PIN_PAD_AFTER_S), action(leave));
whenUntouched(() => COVER_AGAIN_AFTER_S, () => (setAsideId = null));

function onState({ device, place, emergency, visit, has_pin, has_lifts }) {
  redraw(byId("place"), place ?? device, (name) => name);
  redraw(byId("urgent"), emergency, () => emergency && [
    "▲ ", say(emergencyTitle(emergency)),
    ...[emergency.wearer, emergency.place].map((words) => words && ` · ${words}`),
  ]);
  byId("no-pin").hidden = has_pin;
  byId("tab-lifts").hidden = !has_lifts;
  for (const id of ["tab-stopwatch", "tab-visits", "visits-download"]) byId(id).hidden = !visit;
  if (!visit) return;
  setCourse(visit);
  if (isSignedIn && visit.revision !== visitsRevision) {
    visitsRevision = visit.revision;
    // If it fails, the next state asks again.
    Promise.all([refreshVisits(), refreshStopwatch()]).catch(() => (visitsRevision = null));
  }
}

function setAside(id) {
  setAsideId = id;
  byId("emergency").close();
  settle(document.body);
  if (isSignedIn) showTab("alerts");
  byId(isSignedIn ? "tab-alerts" : "pin").focus();
}

// Whoever comes from the visitors' cover has seen that alert, and wants the PIN pad.
setAsideId = new URLSearchParams(location.search).get("seen");
history.replaceState(null, "", location.pathname);

watch({
  onState,
  mode: ({ id }) => (id === setAsideId ? null : Boolean(isSignedIn)),
  actions: ({ id }) =>
    isSignedIn
      ? [
          actionButton(say("Acknowledge"), () => acknowledge(id)),
          button(say("See the alert"), () => setAside(id)),
        ]
      : button(say("Staff: acknowledge"), () => setAside(id)),
});
refresh();
setInterval(() => isSignedIn !== false && refresh(), REFRESH_MS);
