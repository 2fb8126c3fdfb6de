// The lift queue, and the form that reports a fault.

import { Mistake } from "./api.js";
import { button, byId, el, fill, list, redraw, redrawList } from "./dom.js";
import { addPad } from "./fields.js";
import { message, say, sayTime } from "./language.js";
import { actionButton, command, confirmed, onSubmit } from "./staff-actions.js";
import { severityTag, shownOf } from "./staff-alerts.js";

const SYMPTOMS = [message("Person trapped"), message("Door fault"), message("Not moving")];
const RETRY_WITHIN_MS = 240_000;

let deviceTime = null;
let unanswered = null;

async function restore({ sensor, unit, reported, number }) {
  if (!(await confirmed(say("Is lift {unit} back in service?", { unit })))) return null;
  await command("restore", { sensor, unit, reported, number });
  return say("The fault is closed.");
}

const faultCard = (fault, index) =>
  el("article", { class: "card", "data-severity": fault.severity },
    el("div", { class: "title" }, severityTag(fault.severity), sayTime(fault.reported)),
    el("h2", {}, `${index + 1}. ${fault.unit ?? "?"} · ${fault.symptom ?? "?"}`),
    list(fault.reasons),
    el("div", { class: "actions" }, actionButton(say("Close the fault"), () => restore(fault))),
  );

export function drawLifts({ queue, health, time }) {
  if (!queue) return;
  deviceTime = time;
  const sensors = Object.keys(health.sensors);
  byId("fault-source").hidden = sensors.length < 2;
  // Left empty, the service takes its only lift sensor, or names them if there are several.
  redraw(byId("fault-sensor"), sensors, () => ["", ...sensors].map((name) => el("option", {}, name)));
  redrawList(byId("fault-list"), queue, ({ faults, count }) =>
    count
      ? [...faults.map(faultCard), shownOf(faults.length, count)]
      : el("p", {}, say("No fault is open.")),
  );
}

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
