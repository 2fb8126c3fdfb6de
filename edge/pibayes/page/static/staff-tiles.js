// A tile for each wearer and lift, and what staff can do from a wearer's.

import { button, byId, el, list, redraw, redrawEach, settle } from "./dom.js";
import { duration, message, say, sayEach, sayTime } from "./language.js";
import { actionButton, staffEvents } from "./staff-actions.js";
import { forgetButton } from "./staff-history.js";
import { signed } from "./staff-names.js";
import { drawPages } from "./staff-pages.js";
import { STATES } from "./watch.js";

const LOW_BATTERY_PERCENT = 20;
const STANDBY_HOURS = [1, 2, 8];
// Worst first. Each has a sign and words, so that none rests on colour.
const STATUSES = {
  fallen: ["alarm", "▲", message("Fallen")],
  help: ["alarm", "▲", message("Called for help")],
  urgent: ["alarm", "▲", message("Emergency")],
  fell: ["medium", "◆", message("Fell: record what happened")],
  silent: ["medium", "◆", message("Silent")],
  trouble: ["medium", "◆", message("Check the sensor")],
  fault: ["medium", "◆", message("Fault")],
  unknown: ["unknown", "?", message("Not known")],
  standby: ["resting", "‖", message("Standby")],
  away: ["resting", "→", message("Away")],
  ok: ["low", "✓", message("All right")],
};
const RANKS = Object.keys(STATUSES);
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

let wearers = new Map();
let chosenKey = null;

const keyOf = ({ device, sensor, unit }) => JSON.stringify([device, sensor, unit]);
const nameOf = ({ wearer, unit, sensor }) => wearer ?? unit ?? sensor;
const toneOf = ({ status }) => STATUSES[status][0];
const whereOf = ({ place, device }) => place ?? device;

/** Old news of an emergency still stands. Any other would pass for today's. */
const doubted = (tile) => (toneOf(tile) === "alarm" ? tile : { ...tile, status: "unknown", battery_percent: null });

const worstFirst = (tiles) =>
  tiles.sort((a, b) => RANKS.indexOf(a.status) - RANKS.indexOf(b.status) || byName(nameOf(a), nameOf(b)));

/** Only what shows, so that a tile is not redrawn for each second that passes. */
const shown = ({ silent_s, ...tile }) => ({
  ...tile,
  silent_s: tile.status === "silent" && silent_s ? silent_s - (silent_s % (silent_s < 120 ? 1 : 60)) : null,
});

function statusLine({ status, silent_s }) {
  const [, sign, words] = STATUSES[status];
  return el("strong", { class: "status" }, `${sign} `,
    silent_s ? say("Silent for {time}", { time: duration(silent_s) }) : say(words));
}

const timeLine = (words, time) => time && el("span", {}, words, " ", sayTime(time, { isShort: true }));

const wearerFacts = ({ status, state, battery_percent: percent, away_since, standby_until }) => [
  status === "fallen" && state in STATES && el("strong", {}, say(STATES[state][1])),
  status === "away" && timeLine(say("Since"), away_since),
  status === "standby" && timeLine(say("Until"), standby_until),
  Number.isFinite(percent) && (percent <= LOW_BATTERY_PERCENT
    ? el("strong", {}, "⚠ ", say("Battery {percent}%", { percent }))
    : say("Battery {percent}%", { percent })),
];

/** A tile keeps its button as its words change, or a click that had begun on it would be lost. */
function drawWearers(tiles) {
  const holder = byId("wearer-list");
  redrawEach(holder, tiles.map(keyOf), String, (key) => button([], () => choose(key)));
  tiles.forEach((tile, index) => {
    const node = holder.children[index];
    node.className = `tile ${toneOf(tile)}`;
    node.dataset.status = tile.status;
    redraw(node, tile, () => [
      el("strong", { class: "name" }, nameOf(tile)), el("span", {}, whereOf(tile)), statusLine(tile), wearerFacts(tile),
    ]);
  });
}

const liftTile = (tile) =>
  el("div", { class: `tile ${toneOf(tile)}`, "data-status": tile.status },
    el("strong", { class: "name" }, nameOf(tile)), el("span", {}, tile.device), statusLine(tile),
    tile.symptom && el("span", {}, tile.symptom), tile.status !== "ok" && timeLine(say("Since"), tile.since));

function standbyButton(tile, label, fields, done, style) {
  const { device, sensor } = tile;
  return actionButton(say(label), async () => {
    byId("wearer").close();
    const isSent = await signed([`${nameOf(tile)} · `, say(label)], "standby", { device, sensor, ...fields });
    return isSent && say(done);
  }, style);
}

function wearerActions(tile) {
  const name = nameOf(tile);
  const isResting = tile.away_since || tile.standby_until;
  const watched = message("{name} is watched as usual again.", { name });
  const showHistory = () => {
    byId("wearer").close();
    staffEvents.dispatchEvent(new CustomEvent("history", { detail: tile.wearer ?? "" }));
  };
  return [
    tile.status === "fell" && button(say("Record what happened"), showHistory, "primary"),
    el("div", { class: "actions" },
      isResting && standbyButton(
        tile, tile.away_since ? message("They are back") : message("End standby"), { minutes: 0 }, watched, "primary"),
      !tile.away_since && standbyButton(
        tile, message("Mark as away"), { away: true }, message("{name} is marked as away.", { name })),
      !tile.away_since && STANDBY_HOURS.map((hours) => standbyButton(
        tile, message("Standby {hours} h", { hours }), { minutes: 60 * hours }, message("{name} is on standby.", { name })))),
    el("p", { class: "note" },
      say("Away is for an outing or a hospital stay, standby for charging. Silence then raises no alert, but a fall still does. Either ends when a silent sensor is heard again.")),
    el("div", { class: "actions" },
      button(say("Close"), () => byId("wearer").close()),
      tile.wearer && [
        button(say("History"), showHistory),
        forgetButton(tile.wearer),
      ]),
  ];
}

function drawChosen() {
  const tile = wearers.get(chosenKey);
  if (!tile) {
    byId("wearer").close();
    for (const id of ["wearer-facts", "wearer-actions"]) redraw(byId(id), null, () => null);
    return;
  }
  redraw(byId("wearer-facts"), tile, () => [
    el("h2", { id: "wearer-name" }, `${nameOf(tile)} · ${whereOf(tile)}`),
    el("div", { class: `title ${toneOf(tile)}` }, statusLine(tile), wearerFacts(tile)),
    tile.problems.length > 0 && list(sayEach(tile.problems, tile)),
  ]);
  const choices = [chosenKey, tile.wearer, tile.status === "fell", Boolean(tile.away_since), Boolean(tile.standby_until)];
  if (redraw(byId("wearer-actions"), choices, () => wearerActions(tile))) settle(byId("wearer"));
}

function choose(key) {
  chosenKey = key;
  drawChosen();
  byId("wearer").showModal();
  settle(byId("wearer"));
}

function drawCounts(tiles) {
  const counts = RANKS.map((status) => [status, tiles.filter((tile) => tile.status === status).length]);
  redraw(byId("wearer-counts"), counts, () =>
    counts.map(([status, count]) =>
      count > 0 && el("span", { class: toneOf({ status }) }, statusLine({ status }), ` ${count}`)));
}

export function drawTiles(overview, isCurrent) {
  const [people, lifts] = [overview.wearers, overview.lifts].map((tiles) =>
    worstFirst(tiles.map((tile) => shown(isCurrent ? tile : doubted(tile)))));
  wearers = new Map(people.map((tile) => [keyOf(tile), tile]));
  byId("wearers").hidden = !people.length;
  byId("lift-tiles").hidden = !lifts.length;
  drawCounts(people);
  drawWearers(people);
  redrawEach(byId("lift-list"), lifts, keyOf, liftTile);
  drawPages("lifts", overview.query, overview.queue?.lifts?.length ?? 0, overview.queue?.lift_count ?? 0);
  drawChosen();
}
