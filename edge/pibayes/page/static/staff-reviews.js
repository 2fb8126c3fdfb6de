// The review queue, and the form that reports a missed event.

import { Mistake } from "./api.js";
import { byId, el, redraw, redrawEach, settle } from "./dom.js";
import { addPad, readNumber } from "./fields.js";
import { message, say, sayTime } from "./language.js";
import { actionButton, command, confirmed, onSubmit } from "./staff-actions.js";
import { markRight, markWrong, signalOf, verdictTag } from "./staff-alerts.js";
import { sensorTitle } from "./staff-health.js";
import { drawPages } from "./staff-pages.js";

const MAX_MINUTES_AGO = 360;

async function withdraw({ id, verdict }) {
  const question = [
    say("Withdraw this case? It will not be exported or learnt from."),
    verdict !== "missed" && [" ", say("History keeps what was recorded of the alert.")],
  ];
  if (!(await confirmed(question))) return null;
  await command("mark", { id, verdict: "withdraw" });
  return say("The case is withdrawn.");
}

function caseCard(entry) {
  const { id, verdict, time, sensor, model, note, features } = entry;
  return el("article", { class: "card" },
    el("div", { class: "title" }, verdictTag(verdict), sayTime(time), el("span", {}, `${sensor} · ${model}`)),
    note && el("p", {}, note),
    !features && el("p", { class: "note" }, say("It has no measures, so it cannot train the model.")),
    signalOf(id),
    el("div", { class: "actions" },
      verdict !== "missed" && (verdict === "wrong" ? markRight(id) : markWrong(id)),
      actionButton(say("Withdraw"), () => withdraw(entry), "danger")),
  );
}

export function drawReviews({ reviews, health, query }) {
  if (redrawEach(byId("review-list"), reviews.cases, ({ id }) => id, caseCard)) settle(byId("review-list"));
  drawPages("reviews", query, reviews.cases.length, reviews.count);
  byId("no-reviews").hidden = reviews.count > 0;
  const sources = health.models.map(({ sensor, name }) => ({ sensor, model: name }));
  const titles = sources.map(({ sensor, model }) => `${sensorTitle(sensor, health.sensors[sensor])} · ${model}`);
  redraw(byId("miss-source"), titles, () =>
    sources.map((source, place) => el("option", { value: JSON.stringify(source) }, titles[place])),
  );
}

addPad("miss-pad");
onSubmit("miss", async () => {
  const minutes_ago = readNumber(byId("miss-minutes"), 0, MAX_MINUTES_AGO, message("Minutes"));
  if (minutes_ago === null) throw new Mistake("Nothing was kept yet. Type how many minutes ago it was, or 0 for just now.");
  const kept = await command("mark", { verdict: "missed", minutes_ago, ...JSON.parse(byId("miss-source").value) });
  byId("miss").reset();
  byId("miss").closest("details").open = false;
  // As warnings, which stay on the screen: less was kept than they meant.
  if (kept.is_repeat) {
    throw new Mistake("No second case was added. The likeliest event within five minutes of that time is already in the queue.");
  }
  if (!kept.features) {
    throw new Mistake("Your report was kept, but the sensor gave nothing to score near that time. It cannot train the model.");
  }
  return [say("The miss is in the review queue, with the event of:"), " ", sayTime(kept.time)];
});
