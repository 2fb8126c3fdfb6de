// Sensor health and drift.

import { byId, el, list, redraw } from "./dom.js";
import { message, say } from "./language.js";

const STATES = {
  ok: ["low", message("● Working")],
  degraded: ["medium", message("◆ Needs attention")],
  failed: ["high", message("▲ May be missing alerts")],
};

const SILENT_AFTER_S = 3;
const UNITS = [
  [86400, message("days")],
  [3600, message("hours")],
  [60, message("minutes")],
  [1, message("seconds")],
];

function stateCard(state, problems) {
  const [tone, words] = STATES[state];
  return el("div", { class: "card" }, el("p", {}, el("span", { class: `tag ${tone}` }, say(words))),
    problems.length > 0 && list(problems));
}

function saySilence(seconds) {
  const [length_s, unit] = UNITS.find(([length_s]) => seconds >= 2 * length_s);
  const count = Math.floor(seconds / length_s);
  return say("Silent for {count} {unit}", { count, unit });
}

// Rounded down, so that only all of the time reads as 100%.
const sayShare = (percent) => say("Heard {percent}% of the time.", { percent });

const sensorCard = ([name, { connected, readings, skipped, silent_s, heard_share, rate_hz }]) =>
  el("div", { class: "card" },
    el("h2", {}, `${name} · `, connected ? say("connected") : say("not connected")),
    el("div", { class: "title" },
      silent_s >= SILENT_AFTER_S && el("strong", {}, saySilence(silent_s)),
      Number.isFinite(heard_share) && sayShare(Math.floor(100 * heard_share + 1e-6)),
      rate_hz > 0 && say("{rate_hz} readings a second.", { rate_hz })),
    say("Readings: {readings}. Lines skipped: {skipped}.", { readings, skipped }),
  );

const driftCard = ({ sensor, model, state, text }) =>
  el("div", { class: "card" },
    el("div", { class: "title" },
      el("strong", {}, `${sensor} · ${model}`),
      state === "drifted" && el("span", { class: "tag medium" }, say("◆ Drifted"))),
    el("p", {}, text),
  );

export function drawHealth({ health: { state, problems, sensors }, drift }) {
  redraw(byId("health-badge"), state, () => (state === "ok" ? "" : " ⚠"));
  redraw(byId("health-report"), [state, problems, sensors], () => [
    stateCard(state, problems),
    ...Object.entries(sensors).map(sensorCard),
  ]);
  redraw(byId("drift-list"), drift, () =>
    drift.length ? drift.map(driftCard) : say("No model is watched for drift."),
  );
}
