// One visit as staff see it, and the buttons that turn a list's pages.

import { bandTag, sayReasons } from "./bands.js";
import { button, el, list } from "./dom.js";
import { message, say, sayTime } from "./language.js";
import { actionButton, staffEvents } from "./staff-actions.js";

export const MEASURES = {
  speed_m_s: { digits: 2, title: message("Walking speed (m/s)") },
  cadence_spm: { digits: 0, title: message("Steps a minute") },
  tug_s: { digits: 1, title: message("Timed Up and Go (s)") },
};

export const ACTIONS = {
  talked: message("Talked it over"),
  exercises: message("Gave exercises"),
  referred: message("Referred to a doctor or nurse"),
  family: message("Told family or a carer"),
  declined: message("They declined help"),
};

const fact = (title, value) => el("span", {}, say(title), " ", el("strong", {}, value));

const scaleOf = ({ scales }, name) => scales?.find(({ measure }) => measure === name);

const tell = (name, visit) => () => staffEvents.dispatchEvent(new CustomEvent(name, { detail: visit }));

export const joinButton = (visit, label) => button(label, tell("join", visit));

export const isDone = ({ follow_up }) => Boolean(follow_up) && !follow_up.is_outdated;

export function followUpButton(visit) {
  if (isDone(visit)) return button(say("Correct what was done"), tell("follow-up", visit));
  const isAdvised = visit.has_slowed || ["high", "medium"].includes(visit.band);
  return button(say("Record what was done"), tell("follow-up", visit), isAdvised ? "primary" : "");
}

export const riskTag = (band) => (band ? bandTag(band) : el("span", { class: "tag unknown" }, say("No result yet")));

export const visitTitle = (visit) =>
  el("div", { class: "title" },
    riskTag(visit.band),
    el("strong", {}, visit.code || say("No code")),
    sayTime(visit.time),
    visit.has_slowed && el("span", { class: "tag medium" }, "↓ ", say("Slower")));

const slowedLine = ({ slowed, measures }) =>
  el("p", {},
    el("strong", {}, say("Slowed from {before} to {now} m/s.", { before: slowed.from_m_s.toFixed(2), now: measures.speed_m_s.toFixed(2) })),
    " ", say("Earlier walk:"), " ", sayTime(slowed.time),
    slowed.is_timed_differently && el("span", { class: "note" }, " · ",
      say("One was timed by stopwatch and one by sensor, which may explain some of it.")));

export const doneLines = ({ actions, note, by, time, is_outdated }) => [
  el("p", { class: "title outcome" },
    actions.map((name) => el("span", { class: "tag" }, say(ACTIONS[name]))),
    note && el("strong", {}, note),
    el("span", { class: "note" }, `${by} · `, sayTime(time))),
  is_outdated && el("p", { class: "warning" }, say("The result has worsened since this was done.")),
];

export const visitCard = (visit, ...more) =>
  el("article", { class: "card" },
    visitTitle(visit),
    el("div", { class: "title" },
      Object.entries(MEASURES).map(([name, { digits, title }]) =>
        name in visit.measures && fact(title, visit.measures[name].toFixed(scaleOf(visit, name)?.digits ?? digits))),
      visit.tug_timing?.from === "rise" && el("span", { class: "note" }, say("(timed from rising, not from “Go”)")),
      "age" in visit.measures && fact(message("Age"), visit.measures.age),
      visit.probability !== null && fact(message("Model's score (0 to 1)"), visit.probability.toFixed(2))),
    visit.slowed && slowedLine(visit),
    list(sayReasons(visit.reasons)),
    visit.needs_fall_answer && el("p", { class: "title" },
      say("Ask whether they fell in the past year."), joinButton(visit, say("Add the answer"))),
    visit.follow_up && doneLines(visit.follow_up),
    ...more,
  );

/** `befores` has one entry for each page turned so far. `turnTo` takes another such list. */
export function pageButtons(befores, next, turnTo) {
  const turn = (label, to) => actionButton(label, () => turnTo(to));
  return el("div", { class: "actions" },
    befores.length > 0 && turn(say("Newer"), befores.slice(0, -1)),
    next && turn(say("Older"), [...befores, next]));
}

/** The button that was pressed has gone, so a keyboard starts again from the heading. */
export function goToTop(section) {
  section.querySelector("h1").focus();
  scrollTo(0, 0);
}
