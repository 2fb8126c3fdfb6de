// Puts the service's state into the visitor's screens.

import { BANDS, bandTag, sayReasons } from "./bands.js";
import { byId, el, list, redraw } from "./dom.js";
import { given, message, say } from "./language.js";
import { plot } from "./plot.js";

const MAX_REASONS = 4;
const TRACE_S = 8;
const LEAST_RANGE_G = [0.85, 1.15]; // Standing still looks still, and small steps still show.

const PROMPTS = {
  walk: [
    message("Stand still a moment, then walk"),
    message("Keep walking at your usual pace"),
  ],
  tug: [
    message("Sit still a moment, then stand up"),
    message("Walk, turn, come back and sit down"),
  ],
};
const ENDINGS = {
  walk: message("When you are back, stand still until the result shows."),
  tug: message("When you are seated, keep still until the result shows."),
};
const CAME_BACK = {
  walk: message("Did you reach the far line, and walk all the way back to the start line?"),
  tug: message("Did you reach the mark, walk all the way back and sit down?"),
};
const WHOSE = {
  walk: message("Was it you who answered the questions on this screen?"),
  tug: message("Was it you who did the walk before this test?"),
};

/** Of a visit that is not this screen's to show, it says only that the test is in use. */
export function drawVisit({ device, place, visit }, isShown) {
  redraw(byId("place"), place ?? device, (name) => name);
  byId("no-signal").hidden = !visit || visit.has_signal || visit.phase === "result";
  if (!visit) return;
  redraw(byId("course"), visit.course_m, (metres) =>
    say("Walk {metres} metres, cross the far line, turn, and walk back.", { metres }),
  );
  byId("busy").hidden = isShown || !["testing", "confirm"].includes(visit.phase);
  const shown = isShown ? visit : {};
  if (shown.phase === "testing") drawTest(shown);
  else redraw(byId("trace"), null, () => null);
  for (const id of ["why", "alarm-why"]) redraw(byId(id), shown.why ?? null, (why) => why && say(given(why)));
  for (const [id, questions] of [["came-back", CAME_BACK], ["whose-question", WHOSE]]) {
    redraw(byId(id), shown.test ?? null, (test) => questions[test] && say(questions[test]));
  }
  byId("not-mine").hidden = Boolean(shown.screen);
  byId("offer-tug").hidden = !shown.result || shown.test === "tug" || "tug_s" in shown.result.measures;
  drawResult(shown.result ?? null);
}

function drawTest({ test, is_moving, trace, trace_hz }) {
  redraw(byId("prompt"), [test, is_moving], () => say(PROMPTS[test][Number(is_moving)]));
  redraw(byId("ending"), test, () => say(ENDINGS[test]));
  const range = [Math.min(LEAST_RANGE_G[0], ...trace), Math.max(LEAST_RANGE_G[1], ...trace)];
  redraw(byId("trace"), trace, () =>
    plot(trace.map((g, index) => [index / trace_hz, g]), [0, TRACE_S], range),
  );
}

/** Null wipes the last visitor's result from the page. */
function drawResult(result) {
  const part = (id, draw) => redraw(byId(id), result, () => result && draw());
  byId("verdict").className = result?.band ?? "";
  part("band", () => say(BANDS[result.band].title));
  part("scale", () =>
    Object.keys(BANDS).map((band) => el("span", { "aria-current": band === result.band }, bandTag(band))),
  );
  part("advice", () => say(given(result.advice)));
  part("reasons", () => list(sayReasons(result.reasons).slice(0, MAX_REASONS)));
}
