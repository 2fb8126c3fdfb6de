// The lift queue, and the form that reports a fault.

import { Mistake } from "./api.js";
import { button, byId, el, fill, list, redraw, redrawList } from "./dom.js";
import { addPad } from "./fields.js";
import { message, say, sayEach, sayTime } from "./language.js";
import { actionButton, command, confirmed, onSubmit } from "./staff-actions.js";
import { severityTag } from "./staff-alerts.js";
import { drawPages, pageStart } from "./staff-pages.js";

// Chinese cannot be typed on a kiosk's screen.
const SYMPTOMS = [
  message("Person trapped"), message("Smoke or burning smell"), message("Door fault"), message("Not moving"),
  message("Not level with the floor"), message("Noise or shaking"), message("Buttons not working"),
  message("Lights not working"), message("Water leak"), message("Other fault"),
];
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const RETRY_WITHIN_MS = 240_000;

let deviceTime = null;
let unanswered = null;

async function restore({ sensor, unit, reported, number }) {
  if (!(await confirmed(say("Is lift {unit} back in service?", { unit })))) return null;
  await command("restore", { sensor, unit, reported, number });
  return say("The fault is closed.");
}

const faultCard = (fault, index, queue) =>
  el("article", { class: "card", "data-severity": fault.severity },
    el("div", { class: "title" }, severityTag(fault.severity), sayTime(fault.reported)),
    el("h2", {}, `${index + 1}. ${fault.unit ?? "?"} · ${fault.symptom ?? "?"}`),
    list(sayEach(fault.reasons, queue)),
    el("div", { class: "actions" }, actionButton(say("Close the fault"), () => restore(fault))),
  );

export function drawLifts({ queue, health, time, query }) {
  if (!queue) return;
  deviceTime = time;
  const sensors = Object.keys(health.sensors);
  byId("fault-source").hidden = sensors.length < 2;
  // Left empty, the service takes its only lift sensor, or names them if there are several.
  redraw(byId("fault-sensor"), sensors, () => ["", ...sensors].map((name) => el("option", {}, name)));
  const lifts = (queue.names ?? []).toSorted((a, b) => byName(a.unit, b.unit));
  byId("fault-known").hidden = !lifts.length;
  redraw(byId("fault-lift"), lifts, () => [
    el("option"),
    lifts.map((lift) => el("option", { value: JSON.stringify(lift) }, sensors.length > 1 ? `${lift.unit} · ${lift.sensor}` : lift.unit)),
  ]);
  const start = pageStart("faults", query);
  redrawList(byId("fault-list"), [start, queue.faults, queue.count > 0], () =>
    queue.count
      ? queue.faults.map((fault, index) => faultCard(fault, start + index, queue))
      : el("p", {}, say("No fault is open.")),
  );
  drawPages("faults", query, queue.faults.length, queue.count);
}

byId("fault-lift").addEventListener("change", ({ target }) => {
  const { unit = "", sensor = "" } = JSON.parse(target.value || "{}");
  [byId("fault-unit").value, byId("fault-sensor").value] = [unit, sensor];
});
// The box is what is sent, so the list must not show another lift.
byId("fault-unit").addEventListener("input", () => (byId("fault-lift").value = ""));
addPad("fault-pad");
fill(byId("symptoms"), SYMPTOMS.map((words) =>
  button(say(words), ({ currentTarget }) => (byId("fault-symptom").value = currentTarget.textContent)),
));
onSubmit("fault", async () => {
  const [unit, symptom, sensor] = ["unit", "symptom", "sensor"].map((name) => byId(`fault-${name}`).value.trim());
  const [someone_inside, someone_hurt] = ["inside", "hurt"].map((name) => JSON.parse(byId(`fault-${name}`).value));
  if (!unit || !(symptom || someone_inside || someone_hurt)) {
    throw new Mistake("Say which lift, and what is wrong.");
  }
  const report = { unit, symptom, sensor, someone_inside, someone_hurt };
  // The same report with the same time is the same fault, so trying again adds none.
  const key = JSON.stringify(report);
  const isRetry = unanswered?.key === key && Date.parse(deviceTime) - Date.parse(unanswered.reported) < RETRY_WITHIN_MS;
  if (!isRetry) unanswered = { key, reported: deviceTime };
  await command("report", { ...report, reported: unanswered.reported });
  unanswered = null;
  byId("fault").reset();
  byId("fault").closest("details").open = false;
  return say("The fault is in the queue.");
});
