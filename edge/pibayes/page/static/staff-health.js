// The health of a site's devices, or of one device's sensors, and drift.

import { byId, el, list, redraw } from "./dom.js";
import { message, say, sayEach, translated } from "./language.js";

const STATES = {
  ok: ["low", message("● Working")],
  degraded: ["medium", message("◆ Needs attention")],
  failed: ["high", message("▲ May be missing alerts")],
  lost: ["high", message("▲ Out of contact")],
  unknown: ["unknown", message("? Not known")],
};

const SILENT_AFTER_S = 3;
const UNITS = [
  [86400, message("days")],
  [3600, message("hours")],
  [60, message("minutes")],
  [1, message("seconds")],
];

function stateTag(state) {
  const [tone, words] = STATES[state];
  return el("span", { class: `tag ${tone}` }, say(words));
}

const stateCard = (state, problems) =>
  el("div", { class: "card" }, el("p", {}, stateTag(state)), problems.length > 0 && list(problems));

// A sensor's own name means little to a carer.
export const sensorTitle = (name, { wearer, place } = {}) =>
  [wearer, wearer && place, name].filter(Boolean).join(" · ");

function saySilence(seconds) {
  const [length_s, unit] = UNITS.find(([length_s]) => seconds >= 2 * length_s);
  const count = Math.floor(seconds / length_s);
  return say("Silent for {count} {unit}", { count, unit });
}

// Rounded down, so that only all of the time reads as 100%.
const sayShare = (percent) => say("Heard {percent}% of the time.", { percent });

const sensorCard = ([name, {
  wearer, place, state, battery_percent, connected, readings, skipped, silent_s, heard_share, rate_hz,
}]) =>
  el("div", { class: "card" },
    el("h2", {}, `${sensorTitle(name, { wearer, place })} · `, connected ? say("connected") : say("not connected")),
    el("div", { class: "title" },
      state !== "ok" && stateTag(state),
      Number.isFinite(battery_percent) && say("Battery last at {percent}%.", { percent: battery_percent }),
      silent_s >= SILENT_AFTER_S && el("strong", {}, saySilence(silent_s)),
      Number.isFinite(heard_share) && sayShare(Math.floor(100 * heard_share + 1e-6)),
      rate_hz > 0 && say("{rate_hz} readings a second.", { rate_hz })),
    say("Readings: {readings}. Lines skipped: {skipped}.", { readings, skipped }),
  );

const worstFirst = (sensors) =>
  Object.keys(STATES).reverse().flatMap((state) => Object.entries(sensors).filter(([, each]) => each.state === state));

const driftCard = ({ sensor, model, state, text, translations }, sensors) =>
  el("div", { class: "card" },
    el("div", { class: "title" },
      el("strong", {}, `${sensorTitle(sensor, sensors[sensor])} · ${model}`),
      state === "drifted" && el("span", { class: "tag medium" }, say("◆ Drifted"))),
    el("p", {}, say(translated(text, { translations }))),
  );

const deviceLine = ({ name, status }) => el("p", { class: "title" }, el("strong", {}, name), stateTag(status));

export const isUnheard = ({ status }) => ["lost", "unknown"].includes(status);

export function drawDevices({ devices }, isCurrent) {
  const known = devices.map((device) => (isCurrent ? device : { ...device, status: "unknown", problems: [] }));
  const unheard = isCurrent ? devices.filter(isUnheard) : [];
  redraw(byId("health-badge"), known.some(({ status }) => status !== "ok"), (isAmiss) => (isAmiss ? " ⚠" : ""));
  redraw(byId("unheard"), unheard.map(({ name }) => name), (names) =>
    names.length > 0 && say("No word from {names}. Its alerts cannot be shown here.", { names: names.join(", ") }));
  redraw(byId("health-report"), known, () =>
    known.map((device) => el("div", { class: "card" }, deviceLine(device), device.problems.length > 0 && list(sayEach(device.problems, device)))));
}

export function drawHealth({ health: { state, problems, sensors, translations }, drift }) {
  redraw(byId("health-badge"), state, () => (state === "ok" ? "" : " ⚠"));
  redraw(byId("health-report"), [state, problems, sensors], () => [
    stateCard(state, sayEach(problems, { translations })),
    ...worstFirst(sensors).map(sensorCard),
  ]);
  redraw(byId("drift-list"), drift, () =>
    drift.length ? drift.map((each) => driftCard(each, sensors)) : say("No model is watched for drift."),
  );
}
