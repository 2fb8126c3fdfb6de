// One measure against its cut-off, and its change since the last visit.

import { el, svg } from "./dom.js";
import { message, say } from "./language.js";

const WIDTH = 300;
const MARGIN = 10;

const MEASURES = {
  speed_m_s: {
    name: message("Walking speed"),
    amount: (value) => message("{speed} m/s", { speed: value }),
    slowFrom: (limit) => message("Slow: {limit} or less", { limit }),
    fasterSign: 1,
  },
  tug_s: {
    name: message("Timed Up and Go"),
    amount: (value) => message("{seconds} s", { seconds: value }),
    slowFrom: (limit) => message("Slow: {limit} or more", { limit }),
    fasterSign: -1,
  },
};

/** Slow is on the left for both tests, and the cut-off is in the middle. */
function drawing({ value, cut_off }, fasterSign) {
  const share = Math.max(-1, Math.min(1, (fasterSign * (value - cut_off)) / cut_off));
  const middle = WIDTH / 2;
  const half = { y: 7, width: middle - MARGIN, height: 10 };
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} 24`, "aria-hidden": true },
    svg("rect", { class: "slow", x: MARGIN, ...half }),
    svg("rect", { class: "brisk", x: middle, ...half }),
    svg("path", { d: `M${middle} 0v24` }),
    svg("circle", { cx: middle + share * half.width, cy: 12, r: 9 }),
  );
}

function sayChange(change, { amount, fasterSign }) {
  const size = Math.abs(change);
  if (size === 0) return say("About the same as last time");
  return change * fasterSign > 0
    ? say("About {amount} faster than last time", { amount: amount(size) })
    : say("About {amount} slower than last time", { amount: amount(size) });
}

export function drawScale(scale, since_last) {
  const measure = MEASURES[scale.measure];
  const change = since_last?.changes[scale.measure] ?? null;
  return el(
    "figure",
    { class: "scale" },
    el("figcaption", {}, say(measure.name), el("strong", {}, say(measure.amount(scale.value.toFixed(scale.digits))))),
    drawing(scale, measure.fasterSign),
    el(
      "p",
      { class: "ends" },
      el("span", { "aria-current": scale.is_slow }, say(measure.slowFrom(measure.amount(scale.cut_off)))),
      el("span", { "aria-current": !scale.is_slow }, say("Not slow")),
    ),
    change !== null && el("p", { class: "change" }, sayChange(change, measure)),
  );
}
