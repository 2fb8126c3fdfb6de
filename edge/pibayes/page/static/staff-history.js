// Closed alerts, and what staff found when they checked on the person.

import { Mistake, get } from "./api.js";
import { button, byId, el, redraw, redrawEach, settle } from "./dom.js";
import { attachKeyboard } from "./keyboard.js";
import { duration, inEveryLanguage, message, say, sayMessage, sayTime } from "./language.js";
import { action, actionButton, confirmed, onSubmit } from "./staff-actions.js";
import { severityTag, whoAndWhere } from "./staff-alerts.js";
import { signed } from "./staff-names.js";
import { STATES } from "./watch.js";

const MAX_NOTE_LENGTH = 200;
const NOT_LOADED = { alerts: [], next: null };
const CAUSES = {
  acknowledged: message("Acknowledged"),
  cancelled: message("Cancelled by the wearer"),
  recovered: message("The problem ended"),
  restored: message("Back in service"),
  escalated: message("Replaced by a more serious alert"),
  withdrawn: message("Withdrawn"),
};

let view = { wearer: "", befores: [""] };
let page = NOT_LOADED;
/** What is typed and not yet saved, by alert. It outlasts a redraw, a change of page and the lock. */
const drafts = new Map();

const verdictsOf = ({ label }) => ({
  right: label === "fall" ? message("Real fall") : message("Real alert"),
  wrong: message("False alarm"),
  note: message("Note only"),
});

/** A note takes no verdict back, and only an alarm about a person or from a model can be false. */
function choicesOf({ model, label, outcome }) {
  if (["right", "wrong"].includes(outcome?.verdict)) return ["right", "wrong"];
  return model || ["fall", "help"].includes(label) ? ["right", "wrong", "note"] : ["note"];
}

function setDraft(id, draft) {
  if (draft) drafts.set(id, draft);
  else drafts.delete(id);
  draw();
}

async function save(alert) {
  const { verdict, note, hadNote } = drafts.get(alert.id);
  if (!verdict) throw new Mistake("Choose what it was first.");
  if (verdict === "note" && !note.trim()) throw new Mistake("Type the note first.");
  const what = [`${whoAndWhere(alert)} · `, say(verdictsOf(alert)[verdict])];
  // A blank clears the note, so it is not sent over one that a colleague has typed meanwhile.
  if (!(await signed(what, "mark", { id: alert.id, verdict, note: note.trim() || (hadNote ? "" : null) }))) return null;
  drafts.delete(alert.id);
  await load(view);
  return say("Saved.");
}

function outcomeForm(alert) {
  const draft = drafts.get(alert.id);
  const choice = (verdict) =>
    el("label", { class: "tick" },
      Object.assign(el("input", { type: "radio", name: "verdict", change: () => (draft.verdict = verdict) }),
        { checked: draft.verdict === verdict }),
      say(verdictsOf(alert)[verdict]));
  return el("form", { autocomplete: "off", submit: action(() => save(alert)) },
    el("div", { class: "title" }, choicesOf(alert).map(choice)),
    el("label", {}, say("What did you find?"),
      attachKeyboard(el("input", { value: draft.note, maxlength: MAX_NOTE_LENGTH, input: ({ target }) => (draft.note = target.value) }))),
    el("div", { class: "actions" },
      el("button", { class: "primary" }, say("Save")),
      button(say("Cancel"), () => setDraft(alert.id, null))));
}

// The device's own button signs in the device's language.
const BUTTON = message("button");
const sayWho = (by) => (inEveryLanguage(BUTTON).some((node) => node.textContent === by) ? say(BUTTON) : by);

function closingLine({ time, closing, going_by, arrived_by }) {
  const after_s = (Date.parse(closing.time) - Date.parse(time)) / 1000;
  // "I'm going" closes an alert on its device, but shows nobody to have got there.
  const hasSetOut = going_by && going_by === closing.by;
  return el("p", { class: "note" },
    say(hasSetOut ? message("Set out") : CAUSES[closing.cause] ?? message("Closed")),
    closing.by && [" · ", sayWho(closing.by)],
    after_s >= 0 && [" · ", say("after {time}", { time: duration(after_s) })],
    going_by && [" · ", arrived_by ? say("With them: {name}", { name: arrived_by }) : say("No arrival is recorded")]);
}

function closedCard([alert, isEditing]) {
  const { id, outcome } = alert;
  const verdict = outcome || choicesOf(alert).length === 1 ? outcome?.verdict ?? "note" : null;
  const edit = () => setDraft(id, { verdict, note: outcome?.note ?? "", hadNote: Boolean(outcome?.note) });
  return el("article", { class: "card" },
    el("div", { class: "title" },
      severityTag(alert.severity), sayTime(alert.time), alert.state in STATES && say(STATES[alert.state][1])),
    alert.wearer && el("h2", {}, whoAndWhere(alert)),
    el("p", {}, sayMessage(alert)),
    alert.closing && closingLine(alert),
    outcome && el("p", { class: "title outcome" },
      el("span", { class: "tag" }, say(verdictsOf(alert)[verdict])),
      outcome.note && el("strong", {}, outcome.note),
      el("span", { class: "note" }, outcome.by && `${outcome.by} · `, sayTime(outcome.time))),
    isEditing
      ? outcomeForm(alert)
      : el("div", { class: "actions" }, button(outcome ? say("Correct this") : say("Record what happened"), edit)));
}

/** A device and the site's board each keep a copy, and neither can delete the other's. */
function whatIsLeft(wearer, { was_known, alerts, cases, kept_in }) {
  const sentences = [
    was_known || alerts || cases
      ? message("The records of {wearer} are deleted here.", { wearer })
      : message("No records were found under the name {wearer}.", { wearer }),
    document.body.classList.contains("site")
      ? message("Their device keeps its own copy: use Delete records on its page too, or run “pibayes forget” there.")
      : message("A board for the whole site keeps its own copy: if you have one, use Delete records there too."),
    kept_in.length > 0 && message("Copies may also remain in {names}. Please tell whoever looks after it.", { names: kept_in.join(", ") }),
  ].filter(Boolean);
  return (code) => sentences.map((each) => each(code)).join(" ");
}

export const forgetButton = (wearer) =>
  actionButton(say("Delete records"), async () => {
    byId("wearer").close();
    const question = say("Delete every past alert and note of {wearer} that is kept here? This cannot be undone.", { wearer });
    const answer = (await confirmed(question)) && (await signed(wearer, "forget_wearer", { wearer }));
    if (!answer) return null;
    await load(view);
    // As a warning, which stays on the screen: the work is only half done.
    throw new Mistake(whatIsLeft(wearer, answer));
  }, "danger");

function draw() {
  const { wearer, befores } = view;
  const items = page.alerts.map((alert) => [alert, drafts.has(alert.id)]);
  if (redrawEach(byId("history-list"), items, ([{ id }]) => id, closedCard)) settle(byId("history-list"));
  byId("no-history").hidden = items.length > 0 || page === NOT_LOADED;
  const turn = (label, to) => actionButton(label, () => load({ wearer, befores: to }).then(() => scrollTo(0, 0)));
  redraw(byId("history-pages"), [view, page.next], () => [
    befores.length > 1 && turn(say("Newer"), befores.slice(0, -1)),
    page.next !== null && turn(say("Older"), [...befores, page.next]),
    wearer && [actionButton(say("Everyone"), () => showHistory()), forgetButton(wearer)],
  ].flat());
}

let loads = 0;

function fetchPage({ wearer, befores }, more = {}) {
  const query = Object.entries({ wearer, before: befores.at(-1), ...more }).filter(([, value]) => value !== "");
  return get(`staff/history?${new URLSearchParams(query)}`);
}

async function load(wanted) {
  const number = ++loads;
  const answer = await fetchPage(wanted);
  if (number !== loads) return;
  [view, page] = [wanted, answer];
  draw();
}

/** Shows what other screens have recorded. It keeps nobody signed in. */
export async function refreshHistory() {
  const shown = page;
  if (shown === NOT_LOADED || byId("history").hidden) return;
  const answer = await fetchPage(view, { refresh: 1 });
  if (page !== shown) return;
  page = answer;
  draw();
}

export function showHistory(wearer = "") {
  byId("history-wearer").value = wearer;
  return load({ wearer, befores: [""] });
}

export function clearHistory() {
  loads += 1;
  [view, page] = [{ wearer: "", befores: [""] }, NOT_LOADED];
  draw();
}

export function offerWearers({ wearers }) {
  const names = [...new Set(wearers.map(({ wearer }) => wearer).filter(Boolean))].sort();
  redraw(byId("wearer-names"), names, () => names.map((value) => el("option", { value })));
}

onSubmit("history-find", () => showHistory(byId("history-wearer").value.trim()));
