// The staff page: signing in and out, the tabs, and keeping them fresh.

import { Mistake, get, post } from "./api.js";
import { button, byId, el, redraw, settle, whenUntouched } from "./dom.js";
import { addPad } from "./fields.js";
import { attachKeyboard } from "./keyboard.js";
import { say } from "./language.js";
import "./locked.js";
import { sound, testSound, unmuteButton } from "./sound.js";
import { action, actionButton, clearNotices, staffEvents, onSubmit } from "./staff-actions.js";
import { acknowledge, drawAlerts } from "./staff-alerts.js";
import { recordFollowUp, refreshFollowUps, showFollowUps } from "./staff-follow-up.js";
import { drawDevices, drawHealth, isUnheard } from "./staff-health.js";
import { clearHistory, offerWearers, refreshHistory, showHistory } from "./staff-history.js";
import { drawLifts } from "./staff-lifts.js";
import { drawNames } from "./staff-names.js";
import { pagesQuery, toFirstPages } from "./staff-pages.js";
import { drawRecord } from "./staff-record.js";
import { drawReviews } from "./staff-reviews.js";
import { joinVisit, leaveJoinedVisit, refreshStopwatch, setCourse } from "./staff-stopwatch.js";
import { drawTiles } from "./staff-tiles.js";
import { refreshVisits, showVisits } from "./staff-visits.js";
import { emergencyTitle, watch } from "./watch.js";

const REFRESH_MS = 2000;
const OVERVIEW_LIMIT_MS = 5000;
const LEAVE_AFTER_S = 240;
const LEAVE_PIN_PAD_AFTER_S = 60;
const COVER_AGAIN_AFTER_S = 30;
const NOTHING = {
  alerts: [], alert_count: 0, wearers: [], lifts: [], devices: [], staff: [], drift: [],
  reviews: { cases: [], count: 0 },
  queue: { faults: [], count: 0 },
  health: { state: "unknown", problems: [], sensors: {}, models: [] },
};

const tabs = [...document.querySelectorAll("nav button")];
let isSignedIn = null;
let setAsideId = null;
let isLeaving = false;
let refreshes = 0;
let drawnRefresh = 0;
let visitsRevision = null;
let hasSeenVisits = false;
let state = null;
let overview = NOTHING;
let isStale = false;
let isLost = false;

function showTab(name, subject) {
  clearNotices();
  leaveJoinedVisit();
  toFirstPages();
  settle(byId(name));
  for (const tab of tabs) {
    tab.setAttribute("aria-current", tab.value === name);
    byId(tab.value).hidden = tab.value !== name;
  }
  if (name === "visits") action(() => showVisits("", subject))();
  if (name === "follow-up") action(showFollowUps)();
  if (name === "history") action(() => showHistory(subject))();
}

function draw() {
  if (!state) return;
  const isSite = state.is_site;
  const hasLostBroker = (overview.broker ?? state.broker) === "lost";
  // A device hears its own sensors without the broker; a site hears nothing.
  const isCurrent = !isStale && !isLost && !(isSite && hasLostBroker);
  byId("stale").hidden = !isStale;
  byId("site-broker").hidden = !(hasLostBroker && isSite);
  byId("device-broker").hidden = !(hasLostBroker && !isSite && isSignedIn);
  drawAlerts(overview, isSite, isCurrent && !(isSite && overview.devices.some(isUnheard)));
  drawTiles(overview, isCurrent);
  drawNames(overview, isSite);
  drawRecord(overview);
  offerWearers(overview);
  if (isSite) drawDevices(overview, isCurrent);
  else for (const drawPart of [drawReviews, drawHealth, drawLifts]) drawPart(overview);
}

/** Empties the page without loading it again, after which a browser may mute it. */
function forgetAll() {
  drawnRefresh = ++refreshes;
  overview = NOTHING;
  for (const dialog of document.querySelectorAll("dialog:not(.cover)")) dialog.close("");
  for (const id of ["own-name", "typed-name", "history-wearer"]) byId(id).value = "";
  clearNotices();
  clearHistory();
  draw();
}

function setSignedIn(now) {
  if (now === isSignedIn || isLeaving) return;
  // Loading afresh leaves no visitor's record behind in the page.
  if (isSignedIn && hasSeenVisits) return location.reload();
  isSignedIn = now;
  byId("locked").hidden = now;
  byId("signed-in").hidden = !now;
  if (now) showTab("alerts");
  else forgetAll();
  byId(now ? "tab-alerts" : "pin").focus();
}

async function refresh() {
  const [number, query] = [++refreshes, pagesQuery()];
  try {
    const answer = await get(`staff/overview${query && `?${query}`}`, OVERVIEW_LIMIT_MS);
    if (number < drawnRefresh) return;
    [overview, isStale, drawnRefresh] = [{ ...answer, query }, false, number];
    setSignedIn(true);
    // A board that keeps showing outlasts the right to see its history.
    refreshHistory().catch(({ status }) => status === 401 && (clearHistory(), showAlerts()));
  } catch (error) {
    if (number < drawnRefresh) return;
    isStale = error.status !== 401;
    if (!isStale && number === refreshes) setSignedIn(false);
  }
  draw();
}

function loginMistake({ error, tries_left, wait_s }) {
  const minutes = Math.ceil(wait_s / 60);
  if (error === "wrong") return new Mistake("Wrong PIN. Tries left: {tries_left}", { tries_left });
  if (error === "locked") return new Mistake("Too many tries. Wait {minutes} min.", { minutes });
  return error === "no_pin" ? new Mistake("Set a PIN first.") : null;
}

async function leave() {
  // With no visitors' screen to go back to, the board stays, locked, and can still sound.
  if (!state?.visit) return isSignedIn && post("staff/logout").then(() => setSignedIn(false));
  isLeaving = true;
  try {
    await post("staff/logout");
  } catch (error) {
    isLeaving = false;
    throw error;
  }
  location.assign("/");
}

/** A board that keeps showing goes back to its tiles; the service asks for the PIN for all else. */
async function rest() {
  if (!state?.keep_showing || state.visit) return leave();
  for (const dialog of document.querySelectorAll("dialog:not(.cover)")) dialog.close("");
  clearHistory();
  if (isSignedIn) showAlerts();
}

addPad("pin-pad");
// A number has its pad beside it.
document.querySelectorAll("input:not([type], [inputmode=decimal])").forEach(attachKeyboard);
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
byId("place").after(unmuteButton());
byId("test-sound").addEventListener("click", testSound);
byId("urgent").addEventListener("click", () => isSignedIn && showAlerts());
for (const tab of tabs) tab.addEventListener("click", () => showTab(tab.value));
staffEvents.addEventListener("changed", refresh);
staffEvents.addEventListener("signed-out", () => setSignedIn(false));
staffEvents.addEventListener("find", ({ detail }) => showTab("visits", detail));
staffEvents.addEventListener("history", ({ detail }) => showTab("history", detail));
staffEvents.addEventListener("follow-up", ({ detail }) => {
  showTab("follow-up");
  recordFollowUp(detail);
});
staffEvents.addEventListener("join", ({ detail }) => {
  showTab("stopwatch");
  joinVisit(detail);
  byId("walk-s").focus();
  byId("walk-s").select();
});
whenUntouched(() => (isSignedIn ? LEAVE_AFTER_S : LEAVE_PIN_PAD_AFTER_S), action(rest));
whenUntouched(() => COVER_AGAIN_AFTER_S, () => (setAsideId = null));

function onState(answer) {
  const { device, place, emergency, visit, has_pin, has_lifts, is_site } = answer;
  const [before, news] = [state, ({ is_site, broker, emergency }) => JSON.stringify([is_site, broker, emergency])];
  state = answer;
  document.body.classList.toggle("site", Boolean(is_site));
  if (!before || news(before) !== news(state)) {
    draw();
    if (state.emergency && state.emergency.id !== before?.emergency?.id) toFirstPages();
    // "Already acknowledged" must not stand under a new emergency.
    if (isSignedIn && state.emergency?.count > (before?.emergency?.count ?? 0)) clearNotices();
    if (before && isSignedIn) refresh();
  }
  redraw(byId("place"), is_site ? "" : place ?? device, (name) => name || say("Staff board"));
  redraw(byId("urgent"), emergency, () => emergency && [
    "▲ ", say(emergencyTitle(emergency)),
    ...[emergency.wearer, emergency.place].map((words) => words && el("span", {}, ` · ${words}`)),
    emergency.count > 1 && [" · ", say("{count} more", { count: emergency.count - 1 })],
  ]);
  byId("still-sounds").hidden = Boolean(visit);
  byId("leave").hidden = !isSignedIn && !visit;
  byId("no-pin").hidden = has_pin;
  byId("tab-lifts").hidden = is_site || !has_lifts;
  for (const id of ["tab-stopwatch", "tab-visits", "tab-follow-up", "visits-download"]) byId(id).hidden = !visit;
  if (!visit) return;
  hasSeenVisits = true;
  setCourse(visit);
  if (isSignedIn && visit.revision !== visitsRevision) {
    visitsRevision = visit.revision;
    // If it fails, the next state asks again.
    Promise.all([refreshVisits(), refreshFollowUps(), refreshStopwatch()]).catch(() => (visitsRevision = null));
  }
}

function showAlerts() {
  showTab("alerts");
  scrollTo(0, 0);
}

function setAside({ id }) {
  setAsideId = id;
  byId("emergency").close();
  settle(document.body);
  if (isSignedIn) showAlerts();
  byId(isSignedIn ? "tab-alerts" : "pin").focus();
}

// Whoever comes from the visitors' cover has seen that alert, and wants the PIN pad.
setAsideId = new URLSearchParams(location.search).get("seen");
history.replaceState(null, "", location.pathname);

watch({
  onState,
  onPoll(emergency, isLostNow) {
    const isDeaf = isLostNow || (state?.is_site && state.broker === "lost");
    sound(emergency ? "urgent" : isDeaf ? "lost" : null);
    if (isLostNow === isLost) return;
    isLost = isLostNow;
    draw();
  },
  mode(emergency) {
    // A site's board is not covered: others may need help too, and staff must see them all.
    const isOnBoard = isSignedIn && state.is_site && !isLost;
    return isOnBoard || emergency.id === setAsideId ? null : Boolean(isSignedIn);
  },
  actions: (emergency) => [
    isSignedIn
      ? [
          actionButton(say("Acknowledge"), () => acknowledge(emergency).catch((error) => {
            setAside(emergency); // Or the cover would hide why it failed.
            throw error;
          })),
          button(say("See the alert"), () => setAside(emergency)),
        ]
      : button(emergency.message ? say("Staff: acknowledge") : say("Staff: see who and where"), () => setAside(emergency)),
    unmuteButton(),
  ],
});

// A sleeping tablet shows and plays nothing. Browsers offer this only over HTTPS or on the machine itself.
const stayAwake = () => document.hidden || navigator.wakeLock?.request().catch(() => {});
document.addEventListener("visibilitychange", stayAwake);
stayAwake();
refresh();
setInterval(() => isSignedIn !== false && refresh(), REFRESH_MS);
