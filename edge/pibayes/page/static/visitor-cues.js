// Tells a visitor who is far from the screen when to go, and how the test ended.

import { byId, redraw } from "./dom.js";
import { say } from "./language.js";
import { playOnce } from "./sound.js";

const STAND_STILL_S = 2; // The walk is timed from its first step, so the page may choose its "Go".
const COUNT_FROM = 3;
const ENDINGS = { confirm: "done", result: "done", retry: "failed" };

let isTesting = false;
let goAtMs = null;
let lastGoInS = 0;
let count = null;
let timer = null;

/** By the page's own clock, since polls come too unevenly to count by. */
function tick() {
  const leftMs = goAtMs - performance.now();
  const next = Math.max(0, Math.ceil(leftMs / 1000));
  if (next !== count && next <= COUNT_FROM) playOnce(next ? "count" : "go");
  show(next);
  if (next) timer = setTimeout(tick, leftMs - (next - 1) * 1000);
}

function show(next) {
  count = next;
  redraw(byId("go"), count, () => count !== null && (count ? String(count) : say("Go")));
}

function stopCounting() {
  clearTimeout(timer);
  show(null);
}

/** Takes each state of the visit, with the screen that this page shows for it. */
export function cue(screen, visit) {
  const wasTesting = isTesting;
  isTesting = screen === "testing";
  const goInS = (isTesting && visit.go_in_s) || 0;
  const isNewCount = goInS > lastGoInS; // The start button can begin a test again.
  lastGoInS = goInS;
  if (!isTesting) {
    stopCounting();
    if (wasTesting && screen in ENDINGS) playOnce(visit.why ? "failed" : ENDINGS[screen]);
  } else if (isNewCount || (!wasTesting && !visit.is_moving)) {
    stopCounting();
    goAtMs = performance.now() + 1000 * (visit.go_in_s ?? STAND_STILL_S);
    tick();
  } else if (visit.is_moving && !goInS && !count) {
    stopCounting();
  }
}
