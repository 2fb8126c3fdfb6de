// Open alerts and the review queue.

import { get } from "./api.js";
import { button, byId, el, fill, list, redraw, redrawList } from "./dom.js";
import { addPad, readNumber } from "./fields.js";
import { message, say, sayTime } from "./language.js";
import { figure, plot } from "./plot.js";
import { actionButton, command, staffEvents, onSubmit } from "./staff-actions.js";
import { sensorTitle } from "./staff-health.js";
import { STATES } from "./watch.js";

const MAX_MINUTES_AGO = 360;
const GAP_S = 0.25;
const SEVERITIES = {
  urgent: ["high", message("▲ Urgent")],
  high: ["medium", message("◆ High")],
  routine: ["", message("● Routine")],
};
const VERDICTS = {
  wrong: message("Marked wrong"),
  right: message("Marked right"),
  missed: message("Missed event"),
};

export function severityTag(severity) {
  const [tone, words] = SEVERITIES[severity];
  return el("span", { class: `tag ${tone}` }, say(words));
}

export const shownOf = (shown, count) =>
  count > shown && el("p", {}, say("Showing {shown} of {count}.", { shown, count }));

export async function acknowledge(id) {
  await command("ack", { id });
  return say("Acknowledged.");
}

async function drawSignal(holder, id) {
  try {
    const { signal } = await get(`staff/signal?id=${encodeURIComponent(id)}`);
    if (!signal?.t.length) return fill(holder, say("No signal was kept."));
    const points = signal.t.map((t, i) => [t, Math.hypot(signal.ax[i], signal.ay[i], signal.az[i])]);
    const peak = Math.max(...points.map(([, g]) => g));
    const [from, to] = [signal.t[0], signal.t.at(-1)];
    const [before, after, peakG] = [-from, to, peak].map((value) => value.toFixed(1));
    fill(holder, figure(
      say("Motion around the event. Peak: {g} g", { g: peakG }),
      plot(points, [from, to], [0, Math.max(2, peak)], { maxStep: GAP_S }),
      say("{before} s before", { before }),
      say("{after} s after", { after }),
    ));
  } catch {
    fill(holder, say("The signal could not be loaded."));
  }
}

// Fetched when scrolled into view, so that a long list does not flood the service.
const inView = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    inView.unobserve(target);
    drawSignal(target, target.dataset.id);
  }
});

function signalOf(id) {
  const holder = el("div", { "data-id": id });
  inView.observe(holder);
  return holder;
}

const markButton = (id, verdict, label) =>
  actionButton(label, async () => {
    await command("mark", { id, verdict });
    return say(VERDICTS[verdict]);
  });
const markWrong = (id) => markButton(id, "wrong", say("Mark wrong"));
const markRight = (id) => markButton(id, "right", say("Mark right"));
const verdictTag = (verdict) => el("span", { class: "tag" }, say(VERDICTS[verdict]));

// A follow-up alert says nothing of the visitor, since it goes to MQTT.
const findVisit = (id) => staffEvents.dispatchEvent(new CustomEvent("find", { detail: id }));

function stateLine(state) {
  const [tone, name, meaning] = STATES[state];
  return el("p", { class: "title" }, el("span", { class: `tag ${tone}` }, say(name)), say(meaning));
}

const alertCard = ([alert, verdict]) =>
  el("article", { class: "card", "data-severity": alert.severity },
    el("div", { class: "title" },
      severityTag(alert.severity), sayTime(alert.time), verdict && verdictTag(verdict)),
    el("h2", {}, alert.message),
    alert.state in STATES && stateLine(alert.state),
    el("div", { class: "actions" },
      actionButton(say("Acknowledge"), () => acknowledge(alert.id), "primary"),
      alert.label === "follow_up" && button(say("See the visit"), () => findVisit(alert.id)),
      alert.model && [markWrong(alert.id), markRight(alert.id)]),
    alert.t !== null && signalOf(alert.id),
    list(alert.reasons.filter((reason) => !alert.message.includes(reason))),
  );

const caseCard = ({ id, verdict, time, sensor, model, note }) =>
  el("article", { class: "card" },
    el("div", { class: "title" }, verdictTag(verdict), sayTime(time), el("span", {}, `${sensor} · ${model}`)),
    note && el("p", {}, note),
    signalOf(id),
    verdict !== "missed" && el("div", { class: "actions" }, verdict === "wrong" ? markRight(id) : markWrong(id)),
  );

export function drawAlerts({ alerts, alert_count, reviews, health }) {
  const verdicts = new Map(reviews.cases.map(({ id, verdict }) => [id, verdict]));
  redraw(byId("alerts-badge"), alert_count, (count) => (count ? ` (${count})` : ""));
  redrawList(byId("alert-list"), [alerts.map((alert) => [alert, verdicts.get(alert.id)]), alert_count], ([marked]) =>
    marked.length
      ? [...marked.map(alertCard), shownOf(marked.length, alert_count)]
      : el("p", { class: "card" }, say("No alert is open.")),
  );
  redrawList(byId("review-list"), reviews, ({ cases, count }) =>
    count
      ? [...cases.map(caseCard), shownOf(cases.length, count)]
      : el("p", {}, say("Alerts that you mark, and misses that you report, wait here for retraining.")),
  );
  const sources = health.models.map(({ sensor, name }) => ({ sensor, model: name }));
  const titles = sources.map(({ sensor, model }) => `${sensorTitle(sensor, health.sensors[sensor])} · ${model}`);
  redraw(byId("miss-source"), titles, () =>
    sources.map((source, place) => el("option", { value: JSON.stringify(source) }, titles[place])),
  );
}

addPad("miss-pad");
onSubmit("miss", async () => {
  const minutes_ago = readNumber(byId("miss-minutes"), 0, MAX_MINUTES_AGO, message("Minutes"));
  await command("mark", { verdict: "missed", minutes_ago, ...JSON.parse(byId("miss-source").value) });
  byId("miss").reset();
  byId("miss").closest("details").open = false;
  return say("The miss is in the review queue.");
});
