// Sensor health and drift.

import { byId, el, list, redraw } from "./dom.js";
import { say } from "./language.js";

const STATES = {
  ok: ["low", "● Working", "● 正常"],
  degraded: ["medium", "◆ Needs attention", "◆ 需要检查"],
  failed: ["high", "▲ May be missing alerts", "▲ 可能漏报"],
};

const SILENT_AFTER_S = 3;
const UNITS = [[86400, "days", "天"], [3600, "hours", "小时"], [60, "minutes", "分钟"], [1, "seconds", "秒"]];

function stateCard(state, problems) {
  const [tone, ...words] = STATES[state];
  return el("div", { class: "card" }, el("p", {}, el("span", { class: `tag ${tone}` }, say(...words))),
    problems.length > 0 && list(problems));
}

function saySilence(seconds) {
  const [length_s, en, zh] = UNITS.find(([length_s]) => seconds >= 2 * length_s);
  const count = Math.floor(seconds / length_s);
  return say(`Silent for ${count} ${en}`, `已有 ${count} ${zh}没有数据`);
}

// Rounded down, so that only all of the time reads as 100%.
const sayShare = (percent) => say(`Heard ${percent}% of the time.`, `${percent}% 的时间有信号。`);

const sensorCard = ([name, { connected, readings, skipped, silent_s, heard_share, rate_hz }]) =>
  el("div", { class: "card" },
    el("h2", {}, `${name} · `, connected ? say("connected", "已连接") : say("not connected", "未连接")),
    el("div", { class: "title" },
      silent_s >= SILENT_AFTER_S && el("strong", {}, saySilence(silent_s)),
      Number.isFinite(heard_share) && sayShare(Math.floor(100 * heard_share + 1e-6)),
      rate_hz > 0 && say(`${rate_hz} readings a second.`, `每秒 ${rate_hz} 条读数。`)),
    say(`Readings: ${readings}. Lines skipped: ${skipped}.`, `读数 ${readings} 条，跳过 ${skipped} 行。`),
  );

const driftCard = ({ sensor, model, state, text }) =>
  el("div", { class: "card" },
    el("div", { class: "title" },
      el("strong", {}, `${sensor} · ${model}`),
      state === "drifted" && el("span", { class: "tag medium" }, say("◆ Drifted", "◆ 已漂移"))),
    el("p", {}, text),
  );

export function drawHealth({ health: { state, problems, sensors }, drift }) {
  redraw(byId("health-badge"), state, () => (state === "ok" ? "" : " ⚠"));
  redraw(byId("health-report"), [state, problems, sensors], () => [
    stateCard(state, problems),
    ...Object.entries(sensors).map(sensorCard),
  ]);
  redraw(byId("drift-list"), drift, () =>
    drift.length ? drift.map(driftCard) : say("No model is watched for drift.", "没有监测漂移的模型。"),
  );
}
