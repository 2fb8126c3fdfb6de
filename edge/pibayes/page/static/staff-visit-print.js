// A stored visit on one page, for the visitor to take away.

import { BANDS, sayReasons } from "./bands.js";
import { button, byId, el, fill, list } from "./dom.js";
import { given, say, sayTime } from "./language.js";
import { drawScale } from "./scale.js";

function printVisit({ code, time, band, advice, scales, since_last, tug_timing, reasons }) {
  fill(byId("paper"),
    el("p", {}, say("Walk test"), ` · ${byId("place").textContent} · `, sayTime(time), code && [" · ", say("Visitor {code}", { code })]),
    el("h1", {}, `${BANDS[band].shape} `, say(BANDS[band].title)),
    el("p", {}, say(given(advice))),
    scales?.map((scale) => drawScale(scale, since_last)),
    tug_timing?.note && el("p", { class: "note" }, say(given(tug_timing.note))),
    el("h2", {}, say("Why")),
    list(sayReasons(reasons)),
    el("strong", {}, say("This is a screening aid, not a diagnosis.")),
  );
  print();
}

export const printButton = (visit) => visit.band && button(say("Print"), () => printVisit(visit), "unless-locked");

addEventListener("afterprint", () => fill(byId("paper")));
