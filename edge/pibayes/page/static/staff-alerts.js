// Open alerts and the review queue.

import { get } from "./api.js";
import { button, byId, el, fill, list, redraw, redrawEach, settle } from "./dom.js";
import { duration, message, say, sayEach, sayMessage, sayTime, translated } from "./language.js";
import { figure, plot } from "./plot.js";
import { actionButton, staffEvents } from "./staff-actions.js";
import { signed } from "./staff-names.js";
import { drawPages } from "./staff-pages.js";
import { STATES } from "./watch.js";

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

export const whoAndWhere = ({ wearer, unit, place, device }) =>
  [wearer ?? unit, place ?? device].filter(Boolean).join(" · ");

/** A refusal here says who was first, and needs no "Not done" before it. */
export const acknowledge = async (alert) =>
  (await signed(whoAndWhere(alert), "ack", { id: alert.id }).catch((error) => {
    throw Object.assign(error, { isWholeStory: error.status === 400, wearer: alert.wearer });
  })) && say("Acknowledged.");

const arrive = async (alert) => (await signed(whoAndWhere(alert), "arrived", { id: alert.id })) && say("Saved.");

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

// Fetched when nearly in view, so that a long list does not flood the service.
const inView = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    inView.unobserve(target);
    drawSignal(target, target.dataset.id);
  }
}, { rootMargin: "50%" });

export function signalOf(id) {
  const holder = el("div", { "data-id": id });
  inView.observe(holder);
  return holder;
}

const markButton = (id, verdict, label) =>
  actionButton(label, async () => (await signed(say(VERDICTS[verdict]), "mark", { id, verdict })) && say(VERDICTS[verdict]));
export const markWrong = (id) => markButton(id, "wrong", say("Mark wrong"));
export const markRight = (id) => markButton(id, "right", say("Mark right"));
export const verdictTag = (verdict) => el("span", { class: "tag" }, say(VERDICTS[verdict]));

// A follow-up alert says nothing of the visitor, since it goes to MQTT.
const findVisit = (id) => staffEvents.dispatchEvent(new CustomEvent("find", { detail: id }));

function stateLine(state) {
  const [tone, name, meaning] = STATES[state];
  return el("p", { class: "state" }, el("span", { class: `tag ${tone}` }, say(name)), " ", say(meaning));
}

function alertCard([alert, verdict, isSite]) {
  const reasons = alert.reasons.filter((reason) => !alert.message.includes(reason));
  // A fall's first reason is in everyday words. The model's figures follow it.
  const plainReason = alert.label === "fall" && reasons.shift();
  return el("article", { class: "card", "data-severity": alert.severity },
    el("div", { class: "title" },
      severityTag(alert.severity),
      el("strong", { "data-since": alert.time }),
      el("span", { class: "note" }, sayTime(alert.time, { isShort: true })),
      verdict && verdictTag(verdict)),
    alert.wearer && el("h2", { class: "who" }, whoAndWhere(alert)),
    el(alert.wearer ? "p" : "h2", {}, sayMessage(alert)),
    alert.state in STATES && stateLine(alert.state),
    alert.going_by && el("p", { class: "going" }, "→ ", say("{name} is on the way", { name: alert.going_by })),
    el("div", { class: "actions" },
      alert.going_by
        ? actionButton(say("I'm with them"), () => arrive(alert), "primary")
        : actionButton(say("Acknowledge"), () => acknowledge(alert), "primary"),
      !isSite && alert.label === "follow_up" && button(say("See the visit"), () => findVisit(alert.id)),
      !isSite && alert.model && [markWrong(alert.id), markRight(alert.id)]),
    plainReason && el("p", { class: "reason" }, el("strong", {}, say("At the time: {reason}", { reason: translated(plainReason, alert) }))),
    !isSite && [alert.t !== null && signalOf(alert.id), list(sayEach(reasons, alert))],
    isSite && !alert.model && reasons.length > 0 && list(sayEach(reasons, alert)),
  );
}

/** Someone on the floor with nobody coming stands above one who got up, or has help on the way. */
const canWait = ({ severity, going_by, state }) => (severity !== "urgent" ? 3 : going_by ? 2 : Number(state === "up_again"));

export function drawAlerts({ alerts, alert_count, reviews, time, query }, isSite, isCurrent) {
  const verdicts = new Map(reviews?.cases.map(({ id, verdict }) => [id, verdict]));
  const holder = byId("alert-list");
  redraw(byId("alerts-badge"), alert_count, (count) => (count ? ` (${count})` : ""));
  const items = [...alerts].sort((a, b) => canWait(a) - canWait(b)).map((alert) => [alert, verdicts.get(alert.id), isSite]);
  if (redrawEach(holder, items, ([{ id }]) => id, alertCard)) settle(holder);
  for (const node of holder.querySelectorAll("[data-since]")) {
    const open_s = Math.max(0, Date.parse(time) - Date.parse(node.dataset.since)) / 1000;
    redraw(node, open_s, () => open_s >= 0 && say("{time} ago", { time: duration(open_s) }));
  }
  drawPages("alerts", query, alerts.length, alert_count);
  redraw(byId("alert-count"), [alert_count > 0, isCurrent], () =>
    !alert_count && el("p", { class: "card" }, isCurrent ? say("No alert is open.") : say("Whether an alert is open is not known.")));
}
