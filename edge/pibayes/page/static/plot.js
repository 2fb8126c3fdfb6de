// Line plots, stretched to the width that they are given.

import { el, svg } from "./dom.js";

const WIDTH = 600;
const HEIGHT = 100;
const MARGIN = 5;

/** `points` are [x, y]; the ranges are [low, high]. The line breaks where x jumps by over `maxStep`. */
export function plot(points, [left, right], [bottom, top], { hasDots = false, maxStep = Infinity } = {}) {
  const placed = points.map(([x, y]) => {
    const across = (x - left) / (right - left || 1);
    const up = Math.min(1, Math.max(0, (y - bottom) / (top - bottom || 1)));
    return `${(across * WIDTH).toFixed(1)},${(HEIGHT - MARGIN - up * (HEIGHT - 2 * MARGIN)).toFixed(1)}`;
  });
  const starts = [...points.keys()].filter((i) => i === 0 || points[i][0] - points[i - 1][0] > maxStep);
  return svg(
    "svg",
    { class: "plot", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": true },
    starts.map((start, i) => svg("polyline", { points: placed.slice(start, starts[i + 1]).join(" ") })),
    hasDots && svg("path", { class: "dots", d: placed.map((point) => `M${point}h0`).join("") }),
  );
}

export const figure = (caption, drawing, from, to) =>
  el(
    "figure",
    {},
    el("figcaption", {}, caption),
    drawing,
    el("div", { class: "axis" }, el("span", {}, from), el("span", {}, to)),
  );
