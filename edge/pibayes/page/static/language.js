// Each phrase carries both languages, so a switch redraws nothing and loses nothing typed.

import { byId, el } from "./dom.js";

let language = "en";
let deviceLanguage = null;

export const say = (en, zh) =>
  el("span", { "data-en": en, "data-zh": zh }, language === "zh" ? zh : en);

export function sayTime(iso) {
  const time = new Date(iso);
  if (!iso || Number.isNaN(time.getTime())) return iso;
  const style = { dateStyle: "medium", timeStyle: "short" };
  return say(time.toLocaleString("en-GB", style), time.toLocaleString("zh-CN", style));
}

function setLanguage(chosen) {
  language = chosen;
  document.documentElement.lang = chosen === "zh" ? "zh-Hans" : "en";
  byId("language").lang = chosen === "zh" ? "en" : "zh-Hans";
  for (const node of document.querySelectorAll("[data-zh]")) {
    node.dataset.en ??= node.textContent;
    node.textContent = node.dataset[chosen];
  }
}

export const resetLanguage = () => setLanguage(deviceLanguage ?? "en");

export function followDevice(configured) {
  if (configured === deviceLanguage) return;
  deviceLanguage = configured;
  resetLanguage();
}

byId("language").addEventListener("click", () => setLanguage(language === "zh" ? "en" : "zh"));
