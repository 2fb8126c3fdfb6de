// A case's force above its tilt. The scales are fixed, so that cases can be compared.

import { el, svg } from "./dom.js";
import { say } from "./language.js";

const [LEFT, WIDTH, HEIGHT] = [38, 400, 60];

function plot({ steps, step_s, from_s }, column, top, unit, hasTimes) {
  const x = (step) => LEFT + (WIDTH * step) / steps.length;
  const y = (value) => 8 + HEIGHT * (1 - Math.min(value / top, 1));
  const path = steps.map((step, n) => (step ? `${steps[n - 1] ? "L" : "M"}${x(n + 0.5)} ${y(step[column])}h0` : "")).join("");
  const seconds = Array.from({ length: Math.round(steps.length * step_s) + 1 }, (_, n) => n);
  return svg("svg", { viewBox: `0 0 ${LEFT + WIDTH + 14} ${HEIGHT + (hasTimes ? 30 : 22)}`, "aria-hidden": "true" },
    [0, top / 2, top].map((value) => [
      svg("path", { class: "rule", d: `M${LEFT} ${y(value)}h${WIDTH}` }),
      svg("text", { x: LEFT - 5, y: y(value) + 4, "text-anchor": "end" }, `${value}${unit}`),
    ]),
    svg("path", { class: "moment", d: `M${x(-from_s / step_s)} ${y(top)}v${HEIGHT}` }),
    hasTimes && seconds.map((n) => svg("text", { x: x(n / step_s), y: HEIGHT + 26, "text-anchor": "middle" }, `${n + from_s} s`)),
    svg("path", { class: `trace trace-${column}`, d: path }));
}

export function drawSignal(signal) {
  const known = signal.steps.filter(Boolean);
  if (!known.length) return el("p", { class: "hint no-signal" }, say("No signal was kept for this case."));
  return el("figure", { class: "signal" },
    el("div", { class: "hint" }, say("Force: at most {force} g. A fall shows a spike.", { force: Math.max(...known.map(([force]) => force)).toFixed(1) })),
    plot(signal, 0, 6, " g", false),
    el("div", { class: "hint" }, say("Tilt: {tilt}° at the end. After a fall it stays high.", { tilt: Math.round(known.at(-1)[1]) })),
    plot(signal, 1, 180, "°", true));
}
