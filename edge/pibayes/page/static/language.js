// The page's words. Each text on it remembers its message, so a switch of language redraws nothing
// and loses nothing typed. A message is a function from a language to text.

import catalogues from "/catalogues.js";
import { byId, el } from "./dom.js";

const LANGUAGES = Object.keys(catalogues);
const messageOf = new WeakMap();
let language = "en";
let deviceLanguage = null;

/** English written out in the call, with `{fields}`. A value that is a message is translated too. */
export const message = (english, { context, ...values } = {}) => (code) =>
  (catalogues[code][`page${context ? `: ${context}` : ""}\x04${english}`] ?? english).replace(
    /\{(\w+)\}/g,
    (_, name) => (typeof values[name] === "function" ? values[name](code) : values[name]),
  );

/** Words that the service has translated. What it stored may lack a language added since. */
export const given = (byLanguage) => (code) => byLanguage[code] ?? byLanguage.en;

/** Takes a message, or what `message` takes. */
export function say(words, values) {
  const said = typeof words === "function" ? words : message(words, values);
  const node = el("span", { "data-say": "" }, said(language));
  messageOf.set(node, said);
  return node;
}

const tagOf = (code) => (code === "en" ? "en-GB" : code.replace("_", "-"));

/** For a reader who did not choose the page's language. English comes last. */
export const inEveryLanguage = (words) =>
  [...LANGUAGES].reverse().map((code) => el("span", { lang: tagOf(code) }, words(code)));

const LONG_TIME = { dateStyle: "medium", timeStyle: "short" };
const SHORT_TIME = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" };

export function sayTime(iso, { isShort = false, isDay = false } = {}) {
  const time = new Date(iso);
  if (!iso || Number.isNaN(time.getTime())) return iso;
  return say((code) => time.toLocaleString(tagOf(code), isDay ? { dateStyle: "medium" } : isShort ? SHORT_TIME : LONG_TIME));
}

export const monthName = (date) => say((code) => date.toLocaleString(tagOf(code), { year: "numeric", month: "long" }));

/** Rounded down, in the largest unit of which there are two. */
export function duration(seconds) {
  const count = (unit_s) => Math.floor(seconds / unit_s);
  if (count(86400) >= 2) return message("{days} days", { days: count(86400) });
  if (count(3600) >= 2) return message("{hours} h", { hours: count(3600) });
  if (count(60) >= 2) return message("{minutes} min", { minutes: count(60) });
  return message("{seconds} s", { seconds: count(1) });
}

export const currentLanguage = () => language;

const OWN_NAME = message("English", { context: "this language's own name" });
const nextLanguage = () => LANGUAGES[(LANGUAGES.indexOf(language) + 1) % LANGUAGES.length];

function setLanguage(chosen) {
  language = chosen;
  document.documentElement.lang = tagOf(chosen);
  Object.assign(byId("language"), { lang: tagOf(nextLanguage()), textContent: OWN_NAME(nextLanguage()) });
  for (const node of document.querySelectorAll("[data-say]")) {
    if (!messageOf.has(node)) messageOf.set(node, message(node.textContent, { context: node.dataset.say }));
    node.textContent = messageOf.get(node)(chosen);
  }
}

export const resetLanguage = () => setLanguage(deviceLanguage ?? "en");

export function followDevice(configured) {
  if (configured === deviceLanguage) return;
  deviceLanguage = configured;
  resetLanguage();
}

byId("language").addEventListener("click", () => setLanguage(nextLanguage()));
resetLanguage();
