// Past visits, one visitor's trend, and deletion.

import { Mistake, get } from "./api.js";
import { bandTag, sayReasons } from "./bands.js";
import { button, byId, el, list, redrawList } from "./dom.js";
import { readCode } from "./fields.js";
import { say, sayTime } from "./language.js";
import { addPad } from "./pad.js";
import { figure, plot } from "./plot.js";
import { actionButton, command, confirmed, desk, onSubmit } from "./staff-actions.js";

const MEASURES = {
  speed_m_s: { digits: 2, title: ["Walking speed (m/s)", "步速（米/秒）"] },
  cadence_spm: { digits: 0, title: ["Steps a minute", "每分钟步数"] },
  tug_s: { digits: 1, title: ["Timed Up and Go (s)", "起立行走（秒）"] },
};

let filter = null;

const fact = (title, value) => el("span", {}, say(...title), " ", el("strong", {}, value));

export const joinButton = (visit, label) =>
  button(label, () => desk.dispatchEvent(new CustomEvent("join", { detail: visit })));

export const visitCard = (visit, ...more) =>
  el("article", { class: "card" },
    el("div", { class: "title" },
      bandTag(visit.band), el("strong", {}, visit.code || say("No code", "无编号")), sayTime(visit.time)),
    el("div", { class: "title" },
      Object.entries(MEASURES).map(([name, { digits, title }]) =>
        name in visit.measures && fact(title, visit.measures[name].toFixed(digits))),
      "age" in visit.measures && fact(["Age", "年龄"], visit.measures.age),
      visit.probability !== null && fact(["Model's score (0 to 1)", "模型评分（0 至 1）"], visit.probability.toFixed(2))),
    list(sayReasons(visit.reasons)),
    ...more,
  );

function trend(visits, [name, { digits, title }]) {
  const measured = visits.filter((visit) => name in visit.measures).reverse();
  if (measured.length < 2) return null;
  const values = measured.map((visit) => visit.measures[name]);
  const [first, last] = [values[0], values.at(-1)].map((value) => value.toFixed(digits));
  return figure(
    [say(...title), ` ${first} → ${last}`],
    // Room above and below, so that a small change looks small.
    plot([...values.entries()], [0, values.length - 1], [Math.min(...values) * 0.8, Math.max(...values) * 1.1], { hasDots: true }),
    sayTime(measured[0].time),
    sayTime(measured.at(-1).time),
  );
}

const deleteButton = (label, question, which, codeAfter) =>
  actionButton(say(...label), async () => {
    if (!(await confirmed(say(...question)))) return null;
    const { deleted, may_remain_in: files } = await command("visit_delete", which);
    await showVisits(codeAfter);
    if (files) {
      throw new Mistake(
        `Removed from this list, but copies may remain on the device, in ${files.join(", ")}. Please tell whoever looks after it.`,
        `已从列表中删除，但设备上的 ${files.join("、")} 中可能仍有副本。请告诉设备管理员。`,
      );
    }
    return say(`Visits deleted: ${deleted}`, `已删除 ${deleted} 条记录`);
  });

const visitorCard = (code, visits) =>
  el("div", { class: "card", id: "trend" },
    el("h2", {}, say(`Visitor ${code}`, `访客 ${code}`)),
    el("div", { class: "title" }, say("Oldest first:", "从早到晚："), visits.map(({ band }) => bandTag(band)).reverse()),
    Object.entries(MEASURES).map((measure) => trend(visits, measure)),
    el("div", { class: "actions" },
      actionButton(say("All visitors", "全部访客"), () => showVisits()),
      visits.length > 0 && deleteButton(
        ["Delete this visitor's records", "删除该访客的全部记录"],
        [`Delete every visit of visitor ${code}? This cannot be undone.`, `删除访客 ${code} 的全部记录？删除后无法恢复。`],
        { code },
      )),
  );

const visitActions = (visit, code) =>
  el("div", { class: "actions" },
    visit.code && !code && actionButton(say("Trend", "趋势"), () => showVisits(visit.code)),
    joinButton(visit, say("Add a time", "补录时间")),
    deleteButton(
      ["Delete", "删除"],
      ["Delete this visit? This cannot be undone.", "删除这条记录？删除后无法恢复。"],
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
      visit.alert && el("p", { class: "note" }, say("Raised a follow-up alert.", "已发出随访提醒。")),
      visitActions(visit, code))),
    !visits.length && el("p", {}, say("No visits found.", "没有找到记录。")),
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
