// The three results. Each has its own word and shape as well as its colour.

import { el } from "./dom.js";
import { say } from "./language.js";

export const BANDS = {
  low: { shape: "●", name: ["Low", "较低"], title: ["Low risk of falling", "跌倒风险较低"] },
  medium: { shape: "◆", name: ["Medium", "中等"], title: ["Medium risk of falling", "跌倒风险中等"] },
  high: { shape: "▲", name: ["High", "较高"], title: ["High risk of falling", "跌倒风险较高"] },
};

export const bandTag = (band) =>
  el(
    "span",
    { class: `tag ${band}` },
    el("span", { "aria-hidden": true }, `${BANDS[band].shape} `),
    say(...BANDS[band].name),
  );

export const sayReasons = ({ en, zh }) => en.map((reason, index) => say(reason, zh[index]));
