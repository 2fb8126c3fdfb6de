// The page's words. Each text on it remembers its message, so a switch of language redraws nothing
// and loses nothing typed. A message is a function from a language to text.

import catalogues from "/catalogues.js";
import { byId, el } from "./dom.js";

const LANGUAGES = Object.keys(catalogues);
const messageOf = new WeakMap();
let language = "en";
let deviceLanguage = null;
let zone = { name: null, clock: null, offsetMs: 0 };

/** English written out in the call, with `{fields}`. A value that is a message is translated too. */
export const message = (english, { context, ...values } = {}) => (code) =>
  (catalogues[code][`page${context ? `: ${context}` : ""}\x04${english}`] ?? english).replace(
    /\{(\w+)\}/g,
    (_, name) => (typeof values[name] === "function" ? values[name](code) : values[name]),
  );

/** Words that the service has translated. What it stored may lack a language added since. */
export const given = (byLanguage) => (code) => byLanguage[code] ?? byLanguage.en;

/** A sentence of an alert or a report, by the `translations` that came with it, if any did. */
export const translated = (sentence, { translations }) => (code) => {
  const words = translations?.[sentence]?.[code];
  return typeof words === "string" ? words : sentence;
};

export const sayEach = (sentences, source) => sentences.map((each) => say(translated(each, source)));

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

const HAS_ZONE = /[T ]\d.*(Z|[+-]\d\d(:?\d\d)?)$/;
const WRITTEN_TIME = /\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/g;
const [QUARTER_HOUR_MS, DAY_MS] = [900_000, 86_400_000];

/** A date whose UTC fields are what the device's or site's clock read at that moment. */
export function wallClock(iso) {
  if (!HAS_ZONE.test(iso)) return new Date(`${iso.replace(" ", "T")}Z`);
  const ms = Date.parse(iso);
  if (!zone.clock || Number.isNaN(ms)) return new Date(ms + zone.offsetMs);
  const read = Object.fromEntries(zone.clock.formatToParts(ms).map(({ type, value }) => [type, Number(value)]));
  return new Date(Date.UTC(read.year, read.month - 1, read.day, read.hour, read.minute, read.second));
}

const sayWallClock = (date, style) => say((code) => date.toLocaleString(tagOf(code), { ...style, timeZone: "UTC" }));

export function sayTime(iso, { isShort = false, isDay = false } = {}) {
  if (!iso || Number.isNaN(wallClock(iso).getTime())) return iso;
  return sayWallClock(wallClock(iso), isDay ? { dateStyle: "medium" } : isShort ? SHORT_TIME : LONG_TIME);
}

export const monthName = (date) => sayWallClock(date, { year: "numeric", month: "long" });

/** An alert's message. Its time is written in its device's zone, which need not be the site's. */
export const sayMessage = (alert) =>
  say((code) =>
    translated(alert.message, alert)(code).replace(WRITTEN_TIME, (written) => {
      const here = wallClock(String(alert.time));
      const apartMs = wallClock(written) - Math.floor(here / 1000) * 1000;
      const isSameMoment = apartMs % QUARTER_HOUR_MS === 0 && Math.abs(apartMs) <= DAY_MS;
      return isSameMoment ? here.toISOString().slice(0, 19).replace("T", " ") : written;
    }));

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

function clockIn(timeZone) {
  const fields = ["year", "month", "day", "hour", "minute", "second"].map((field) => [field, "numeric"]);
  try {
    return new Intl.DateTimeFormat("en-GB", { timeZone, hourCycle: "h23", ...Object.fromEntries(fields) });
  } catch {
    return null;
  }
}

export function followDevice({ language: configured, timezone: name, utc_offset_s }) {
  zone = { name, clock: name === zone.name ? zone.clock : clockIn(name), offsetMs: 1000 * utc_offset_s };
  if (configured === deviceLanguage) return;
  deviceLanguage = configured;
  resetLanguage();
}

byId("language").addEventListener("click", () => setLanguage(nextLanguage()));
resetLanguage();
