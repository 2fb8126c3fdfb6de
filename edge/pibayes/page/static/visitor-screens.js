// Puts the service's state into the visitor's screens.

import { BANDS, bandTag, sayReasons } from "./bands.js";
import { byId, el, list, redraw } from "./dom.js";
import { say } from "./language.js";
import { plot } from "./plot.js";

const MAX_REASONS = 4;
const TRACE_S = 8;
const LEAST_RANGE_G = [0.85, 1.15]; // Standing still looks still, and small steps still show.

const PROMPTS = {
  walk: [
    ["Stand still a moment, then walk", "请先站稳片刻，再开始走"],
    ["Keep walking at your usual pace", "请按平常的速度继续走"],
  ],
  tug: [
    ["Sit still a moment, then stand up", "请先坐稳片刻，再站起来"],
    ["Walk, turn, come back and sit down", "走过去，转身，走回来坐下"],
  ],
};
const ENDINGS = {
  walk: ["When you are back, stand still until the result shows.", "走回起点后请站着别动，等待结果。"],
  tug: ["When you are seated, keep still until the result shows.", "坐下后请保持不动，等待结果。"],
};
const CAME_BACK = {
  walk: ["Did you reach the far line, and walk all the way back to the start line?", "您走到远端的线，又走回起点线了吗？"],
  tug: ["Did you reach the mark, walk all the way back and sit down?", "您走到标记处，又走回来坐下了吗？"],
};
const WHOSE = {
  walk: ["Was it you who answered the questions on this screen?", "屏幕上的问题是您本人回答的吗？"],
  tug: ["Was it you who did the walk before this test?", "之前的步行测试也是您本人做的吗？"],
};

/** Of a visit that is not this screen's to show, it says only that the test is in use. */
export function drawVisit({ device, place, visit }, isShown) {
  redraw(byId("place"), place ?? device, (name) => name);
  byId("no-signal").hidden = !visit || visit.has_signal || visit.phase === "result";
  if (!visit) return;
  redraw(byId("course"), visit.course_m, (metres) =>
    say(`Walk ${metres} metres, cross the far line, turn, and walk back.`, `走 ${metres} 米，跨过远端的线，转身，再走回来。`),
  );
  byId("busy").hidden = isShown || !["testing", "confirm"].includes(visit.phase);
  const shown = isShown ? visit : {};
  if (shown.phase === "testing") drawTest(shown);
  else redraw(byId("trace"), null, () => null);
  for (const id of ["why", "alarm-why"]) redraw(byId(id), shown.why ?? null, (why) => why && say(why.en, why.zh));
  for (const [id, questions] of [["came-back", CAME_BACK], ["whose-question", WHOSE]]) {
    redraw(byId(id), questions[shown.test] ?? null, (words) => words && say(...words));
  }
  byId("not-mine").hidden = Boolean(shown.screen);
  byId("offer-tug").hidden = !shown.result || shown.test === "tug" || "tug_s" in shown.result.measures;
  drawResult(shown.result ?? null);
}

function drawTest({ test, is_moving, trace, trace_hz }) {
  redraw(byId("prompt"), PROMPTS[test][Number(is_moving)], (words) => say(...words));
  redraw(byId("ending"), ENDINGS[test], (words) => say(...words));
  const range = [Math.min(LEAST_RANGE_G[0], ...trace), Math.max(LEAST_RANGE_G[1], ...trace)];
  redraw(byId("trace"), trace, () =>
    plot(trace.map((g, index) => [index / trace_hz, g]), [0, TRACE_S], range),
  );
}

/** Null wipes the last visitor's result from the page. */
function drawResult(result) {
  const part = (id, draw) => redraw(byId(id), result, () => result && draw());
  byId("verdict").className = result?.band ?? "";
  part("band", () => say(...BANDS[result.band].title));
  part("scale", () =>
    Object.keys(BANDS).map((band) => el("span", { "aria-current": band === result.band }, bandTag(band))),
  );
  part("advice", () => say(result.advice.en, result.advice.zh));
  part("reasons", () => list(sayReasons(result.reasons).slice(0, MAX_REASONS)));
}
