// The three results. Each has its own word and shape as well as its colour.

import { el } from "./dom.js";
import { message, say } from "./language.js";

export const BANDS = {
  low: { shape: "●", name: message("Low"), title: message("Low risk of falling") },
  medium: { shape: "◆", name: message("Medium"), title: message("Medium risk of falling") },
  high: { shape: "▲", name: message("High"), title: message("High risk of falling") },
};

export const bandTag = (band) =>
  el(
    "span",
    { class: `tag ${band}` },
    el("span", { "aria-hidden": true }, `${BANDS[band].shape} `),
    say(BANDS[band].name),
  );

export const sayReasons = (reasons) =>
  reasons.en.map((english, index) => say((code) => reasons[code]?.[index] ?? english));
