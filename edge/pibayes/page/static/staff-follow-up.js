// Who was advised, what was done for them, and who is due again.

import { Mistake, get } from "./api.js";
import { byId, el, fill, redraw, redrawList, settle } from "./dom.js";
import { message, say, sayTime } from "./language.js";
import { action, onSubmit } from "./staff-actions.js";
import { signed } from "./staff-names.js";
import { ACTIONS, doneLines, followUpButton, goToTop, isDone, pageButtons, visitCard, visitTitle } from "./staff-visit-card.js";
import { readVisits } from "./staff-visits.js";

const WHEN_EMPTY = {
  waiting: message("Nobody is waiting for follow-up."),
  due: message("Nobody is due again. Only visitors with a code can be listed."),
  done: message("Nothing has been recorded yet."),
};

const form = byId("follow-up-form");
const listButtons = [...byId("follow-up-lists").children];
const ticks = Object.keys(ACTIONS).map((value) => el("input", { type: "checkbox", value }));
let view = null;
let edited = null;

const card = (visit) =>
  visitCard(visit,
    el("div", { class: "title spread" },
      followUpButton(visit),
      visit.due && el("span", {}, say("Due again:"), " ", sayTime(visit.due, { isDay: true }))));

async function load(wanted, extra = {}) {
  view = wanted;
  const { list, befores } = wanted;
  const query = new URLSearchParams({ list, before: befores.at(-1) ?? "", ...extra });
  const { visits, next, counts } = await get(`staff/follow_ups?${query}`);
  if (view !== wanted) return;
  if (!visits.length && befores.length) return load({ list, befores: befores.slice(0, -1) }, extra);
  for (const each of listButtons) {
    each.setAttribute("aria-pressed", each.value === list);
    each.classList.toggle("primary", each.value === list);
    redraw(each.lastChild, counts[each.value], (count) => ` (${count})`);
  }
  redrawList(byId("follow-up-list"), [wanted, visits, next], () => [
    ...visits.map(card),
    !visits.length && el("p", { class: "card" }, say(WHEN_EMPTY[list])),
    pageButtons(befores, next, (to) => load({ list, befores: to }).then(() => goToTop(byId("follow-up")))),
  ]);
}

function setEdited(visit) {
  edited = visit;
  form.hidden = !visit;
  for (const id of ["follow-up-lists", "follow-up-list"]) byId(id).hidden = Boolean(visit);
  byId("follow-up-undo").hidden = !visit || !isDone(visit);
  fill(byId("follow-up-whose"), visit && [visitTitle(visit), visit.follow_up && doneLines(visit.follow_up)]);
}

function closeForm() {
  setEdited(null);
  form.reset();
}

export function showFollowUps() {
  closeForm();
  return load(view ?? { list: "waiting", befores: [] });
}

export function recordFollowUp(visit) {
  setEdited(visit);
  for (const tick of ticks) tick.checked = Boolean(visit.follow_up?.actions.includes(tick.value));
  byId("follow-up-note").value = visit.follow_up?.note ?? "";
  // Where there is a list of staff, the name is asked on saving.
  byId("follow-up-name").closest("label").hidden = byId("own-name-label").hidden;
  byId("follow-up-name").value = byId("own-name").value;
  settle(form);
  ticks[0].focus();
  form.scrollIntoView();
}

/** Another page may have recorded something, or deleted the visit. */
export async function refreshFollowUps() {
  if (view) await load(view, { refresh: "" });
  const id = edited?.id;
  if (id && !(await readVisits({ visit: id, refresh: "" })).length && id === edited?.id) closeForm();
}

async function save(what) {
  const visit = edited;
  byId("own-name").value = byId("follow-up-name").value;
  const body = { ...what, visit: visit.id, replaces: visit.follow_up?.id };
  const answer = await signed(visit.code || say("No code"), "visit_follow_up", body);
  if (!answer) return null;
  if (!answer.is_kept) {
    setEdited({ ...visit, follow_up: answer.follow_up });
    throw new Mistake("Already recorded by {name}. Mark it done again to replace that with yours.", { name: answer.follow_up.by });
  }
  await showFollowUps();
  goToTop(byId("follow-up"));
  return say("Saved.");
}

fill(byId("follow-up-actions"), ticks.map((tick) => el("label", { class: "tick" }, tick, say(ACTIONS[tick.value]))));
for (const each of listButtons) each.addEventListener("click", action(() => load({ list: each.value, befores: [] })));
byId("follow-up-undo").addEventListener("click", action(() => save({ undo: true })));
byId("follow-up-cancel").addEventListener("click", () => {
  closeForm();
  settle(byId("follow-up"));
  goToTop(byId("follow-up"));
});
onSubmit("follow-up-form", () => {
  const actions = ticks.filter((tick) => tick.checked).map((tick) => tick.value);
  const note = byId("follow-up-note").value.trim();
  if (!actions.length && !note) throw new Mistake("Tick what was done, or type a note.");
  return save({ actions, note });
});
