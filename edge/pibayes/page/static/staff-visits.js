// Past visits, one visitor's trend, and deletion.

import { Mistake, get } from "./api.js";
import { byId, el, redrawList } from "./dom.js";
import { addPad, readCode } from "./fields.js";
import { message, say, sayTime } from "./language.js";
import { figure, plot } from "./plot.js";
import { actionButton, command, confirmed, onSubmit } from "./staff-actions.js";
import { MEASURES, followUpButton, goToTop, joinButton, pageButtons, riskTag, visitCard } from "./staff-visit-card.js";
import { printButton } from "./staff-visit-print.js";

let view = null;

function trend(visits, [name, { digits, title }]) {
  const measured = visits.filter((visit) => name in visit.measures).reverse();
  if (measured.length < 2) return null;
  const values = measured.map((visit) => visit.measures[name]);
  const [first, last] = [values[0], values.at(-1)].map((value) => value.toFixed(digits));
  return figure(
    [say(title), ` ${first} → ${last}`],
    // Room above and below, so that a small change looks small.
    plot([...values.entries()], [0, values.length - 1], [Math.min(...values) * 0.8, Math.max(...values) * 1.1], { hasDots: true }),
    sayTime(measured[0].time),
    sayTime(measured.at(-1).time),
  );
}

const deleteButton = (label, question, which, codeAfter) =>
  actionButton(say(label), async () => {
    if (!(await confirmed(say(question)))) return null;
    const { deleted, may_remain_in: files } = await command("visit_delete", which);
    await showVisits(codeAfter);
    if (files) {
      const names = files.reduce((first, second) => message("{first}, {second}", { first, second }));
      throw new Mistake(
        "Removed from this list, but copies may remain on the device, in {names}. Please tell whoever looks after it.",
        { names },
      );
    }
    return say("Visits deleted: {deleted}", { deleted });
  });

const visitorCard = (code, visits) =>
  el("div", { class: "card", id: "trend" },
    el("h2", {}, say("Visitor {code}", { code })),
    el("div", { class: "title" }, say("Oldest first:"), visits.map(({ band }) => riskTag(band)).reverse()),
    Object.entries(MEASURES).map((measure) => trend(visits, measure)),
    el("div", { class: "actions" },
      actionButton(say("All visitors"), () => showVisits()),
      visits.length > 0 && deleteButton(
        message("Delete this visitor's records"),
        message("Delete every visit of visitor {code}? This cannot be undone.", { code }),
        { code },
      )),
  );

const visitActions = (visit, code) =>
  el("div", { class: "actions" },
    followUpButton(visit),
    visit.code && !code && actionButton(say("Trend"), () => showVisits(visit.code)),
    joinButton(visit, say("Add a time")),
    printButton(visit),
    deleteButton(
      message("Delete"),
      message("Delete this visit? This cannot be undone."),
      { visit: visit.id },
      code,
    ),
  );

const readPage = (query) => get(`staff/visits?${new URLSearchParams(query)}`);

export const readVisits = async (query) => (await readPage(query)).visits;

const queryOf = ({ code, alert, befores }) => ({ code, alert, before: befores.at(-1) ?? "" });

function drawVisits({ visits, next }) {
  const { code, alert, befores } = view;
  redrawList(byId("visit-list"), [view, visits, next], () => [
    code && visitorCard(code, visits),
    ...visits.map((visit) => visitCard(visit,
      visit.alert && el("p", { class: "note" }, say("Raised a follow-up alert.")),
      visitActions(visit, code))),
    !visits.length && el("p", {}, say("No visits found.")),
    alert
      ? el("div", { class: "actions" }, actionButton(say("All visitors"), () => showVisits()))
      : pageButtons(befores, next, (to) => showVisits(code, "", to)),
  ]);
}

export async function showVisits(code = "", alert = "", befores = []) {
  const asked = (view = { code, alert, befores });
  const page = await readPage(queryOf(asked));
  if (asked !== view) return;
  drawVisits(page);
  byId("find").reset();
  byId("find").closest("details").open = false;
  if (!document.activeElement.closest("nav")) goToTop(byId("visits"));
}

/** Another page may have added, corrected or deleted a visit. */
export async function refreshVisits() {
  const asked = view;
  if (!asked) return;
  const page = await readPage({ ...queryOf(asked), refresh: "" });
  if (asked !== view) return;
  if (page.visits.length || !asked.code) return drawVisits(page);
  // Not even the code of a deleted visitor stays.
  byId("confirm").close();
  view = { code: "", alert: "", befores: [] };
  await refreshVisits();
}

addPad("find-pad");
onSubmit("find", () => showVisits(readCode(byId("find-code"))));
