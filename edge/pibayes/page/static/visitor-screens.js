// Puts the service's state into the visitor's screens.

import { byId, redraw } from "./dom.js";
import { currentLanguage, given, message, say } from "./language.js";
import { plot } from "./plot.js";
import { drawResult } from "./visitor-result.js";

const TUG_COURSE_M = 3;
const TRACE_S = 8;
const LEAST_RANGE_G = [0.85, 1.15]; // Standing still looks still, and small steps still show.

const PROMPTS = {
  walk: [
    message("Stand still a moment, and walk at the long beep"),
    message("Keep walking at your usual pace"),
  ],
  tug: [
    message("Sit still a moment, and rise at the long beep"),
    message("Walk, turn, come back and sit down"),
  ],
};
const ENDINGS = {
  walk: message("When you are back, stand still until you hear the tune."),
  tug: message("When you are seated, keep still until you hear the tune."),
};
const CAME_BACK = {
  walk: message("Did you reach the far line, and walk all the way back to the start line?"),
  tug: message("Did you reach the mark, walk all the way back and sit down?"),
};
const WHOSE = {
  walk: message("Was it you who answered the questions on this screen?"),
  tug: message("Was it you who did the walk before this test?"),
  result: message("Was it you who just took the test?"),
};

const canAddTug = ({ measures, unable, scales, tug_timing }) =>
  scales?.length > 0 && !unable?.length && (!("tug_s" in measures) || Boolean(tug_timing?.note));

/** Of a visit that is not this screen's to show, it says only that the test is in use. */
export function drawVisit({ device, place, visit }, isShown) {
  redraw(byId("place"), place ?? device, (name) => name);
  byId("no-signal").hidden = !visit || visit.has_signal || visit.phase === "result";
  if (!visit) return;
  redraw(byId("course"), visit.course_m, (metres) =>
    say("Walk {metres} metres, cross the far line, turn, and walk back.", { metres }),
  );
  for (const [id, metres] of [["course-length", visit.course_m], ["tug-length", TUG_COURSE_M]]) {
    redraw(byId(id), [metres, currentLanguage()], () => message("{metres} metres", { metres })(currentLanguage()));
  }
  byId("busy").hidden = isShown || !["testing", "confirm"].includes(visit.phase);
  const shown = isShown ? visit : {};
  if (shown.phase === "testing") drawTest(shown);
  else redraw(byId("trace"), null, () => null);
  for (const id of ["why", "alarm-why", "lost-test"]) redraw(byId(id), shown.why ?? null, (why) => why && say(given(why)));
  for (const [id, questions] of [["came-back", CAME_BACK], ["whose-question", WHOSE]]) {
    const words = questions[shown.phase] ?? questions[shown.test ?? "walk"];
    redraw(byId(id), [shown.phase, shown.test], () => say(words));
  }
  byId("not-mine").hidden = Boolean(shown.screen);
  byId("to-result").hidden = !shown.has_result;
  byId("give-up").hidden = Boolean(shown.has_result);
  byId("unable").hidden = !shown.screen;
  byId("offer-tug").hidden = !shown.result || !canAddTug(shown.result);
  drawResult(shown.result ?? null, place ?? device);
}

function drawTest({ test, is_moving, hint, trace, trace_hz }) {
  redraw(byId("hint"), hint ?? null, () => hint && say(given(hint)));
  redraw(byId("prompt"), [test, is_moving], () => say(PROMPTS[test][Number(is_moving)]));
  redraw(byId("ending"), test, () => say(ENDINGS[test]));
  const range = [Math.min(LEAST_RANGE_G[0], ...trace), Math.max(LEAST_RANGE_G[1], ...trace)];
  redraw(byId("trace"), trace, () =>
    plot(trace.map((g, index) => [index / trace_hz, g]), [0, TRACE_S], range),
  );
}
