// Past visits, one visitor's trend, and deletion.

import { Mistake, get } from "./api.js";
import { bandTag, sayReasons } from "./bands.js";
import { button, byId, el, list, redrawList } from "./dom.js";
import { addPad, readCode } from "./fields.js";
import { message, say, sayTime } from "./language.js";
import { figure, plot } from "./plot.js";
import { actionButton, command, confirmed, staffEvents, onSubmit } from "./staff-actions.js";

const MEASURES = {
  speed_m_s: { digits: 2, title: message("Walking speed (m/s)") },
  cadence_spm: { digits: 0, title: message("Steps a minute") },
  tug_s: { digits: 1, title: message("Timed Up and Go (s)") },
};

let filter = null;

const fact = (title, value) => el("span", {}, say(title), " ", el("strong", {}, value));

export const joinButton = (visit, label) =>
  button(label, () => staffEvents.dispatchEvent(new CustomEvent("join", { detail: visit })));

export const visitCard = (visit, ...more) =>
  el("article", { class: "card" },
    el("div", { class: "title" },
      bandTag(visit.band), el("strong", {}, visit.code || say("No code")), sayTime(visit.time)),
    el("div", { class: "title" },
      Object.entries(MEASURES).map(([name, { digits, title }]) =>
        name in visit.measures && fact(title, visit.measures[name].toFixed(digits))),
      "age" in visit.measures && fact(message("Age"), visit.measures.age),
      visit.probability !== null && fact(message("Model's score (0 to 1)"), visit.probability.toFixed(2))),
    list(sayReasons(visit.reasons)),
    ...more,
  );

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
    el("div", { class: "title" }, say("Oldest first:"), visits.map(({ band }) => bandTag(band)).reverse()),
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
    visit.code && !code && actionButton(say("Trend"), () => showVisits(visit.code)),
    joinButton(visit, say("Add a time")),
    deleteButton(
      message("Delete"),
      message("Delete this visit? This cannot be undone."),
      { visit: visit.id },
      code,
    ),
  );

export const readVisits = async (query) => (await get(`staff/visits?${new URLSearchParams(query)}`)).visits;

function drawVisits(visits) {
  const { code } = filter;
  redrawList(byId("visit-list"), [filter, visits], () => [
    ...(code ? [visitorCard(code, visits)] : []),
    ...visits.map((visit) => visitCard(visit,
      visit.alert && el("p", { class: "note" }, say("Raised a follow-up alert.")),
      visitActions(visit, code))),
    !visits.length && el("p", {}, say("No visits found.")),
  ]);
}

export async function showVisits(code = "", alert = "") {
  const asked = (filter = { code, alert });
  const visits = await readVisits(asked);
  if (asked !== filter) return;
  drawVisits(visits);
  byId("find").reset();
  byId("find").closest("details").open = false;
  scrollTo(0, 0);
}

/** Another page may have added, corrected or deleted a visit. */
export async function refreshVisits() {
  const asked = filter;
  if (!asked) return;
  const visits = await readVisits({ ...asked, refresh: "" });
  if (asked !== filter) return;
  if (visits.length || !asked.code) return drawVisits(visits);
  // Not even the code of a deleted visitor stays.
  byId("confirm").close();
  filter = { code: "", alert: "" };
  await refreshVisits();
}

addPad("find-pad");
onSubmit("find", () => showVisits(readCode(byId("find-code"))));
