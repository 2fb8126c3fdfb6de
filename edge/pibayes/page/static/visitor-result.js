// A visitor's result: the band, each measure against its cut-off, the reasons and what to do next.

import { BANDS, sayReasons } from "./bands.js";
import { byId, el, list, redraw } from "./dom.js";
import { given, monthName, say, sayTime } from "./language.js";
import { drawScale } from "./scale.js";

/** Null wipes the last visitor's result from the page. */
export function drawResult(result, place) {
  const part = (id, draw) => redraw(byId(id), result, () => result && draw());
  const band = BANDS[result?.band];
  byId("verdict").className = result?.band ?? "";
  byId("ask-fall").hidden = !result?.needs_fall_answer;
  part("band", () =>
    band ? [el("span", { "aria-hidden": true }, `${band.shape} `), say(band.title)] : say("One more question"),
  );
  part("advice", () => result.advice && say(given(result.advice)));
  part("scales", () => result.scales?.map((scale) => drawScale(scale, result.since_last)));
  part("reasons", () => result.reasons.en.length > 0 && [el("h2", {}, say("Why")), list(sayReasons(result.reasons))]);
  part("timing", () => result.tug_timing?.note && say(given(result.tug_timing.note)));
  part("printed-on", () => [
    say("Walk test"), ` · ${place} · `, sayTime(new Date().toISOString()),
    result.since_last && [el("br"), say("Last visit"), " · ", monthName(new Date(`${result.since_last.time}-15`))],
  ]);
}
