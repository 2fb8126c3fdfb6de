// Shows the job that the address names. A job is started once, and keeps its screen while hidden.

import { byId, button, el, fill } from "./dom.js";
import { api, attempt, started } from "./frame.js";
import { followDevice, say } from "./language.js";

const screens = [...document.querySelectorAll("[data-job]")];
const begun = new Set(["home"]);

async function show() {
  const shown = screens.find((screen) => `#${screen.dataset.job}` === location.hash) ?? screens[0];
  const name = shown.dataset.job;
  for (const screen of screens) screen.hidden = screen !== shown;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  if (begun.has(name)) return;
  begun.add(name);
  (await import(`./${name}.js`)).start(shown);
}

async function quit() {
  await api("quit", {});
  removeEventListener("hashchange", show);
  for (const part of [document.querySelector("nav"), byId("quit")]) part.remove();
  fill(document.querySelector("main"),
    el("h1", {}, say("pibayes has stopped")),
    el("p", { class: "lead" }, say("Its copies of your files are cleared away. You can close this page.")));
}

function askToQuit() {
  const stay = button(say("Keep working"), () => fill(byId("notice")));
  fill(byId("notice"), el("div", { class: "card asking", role: "alert" },
    el("p", {}, say("Quit pibayes? Any list, report or model that you have not saved will be cleared away.")),
    el("div", { class: "row" }, button(say("Yes, quit"), () => attempt(byId("notice"), quit), "primary"), stay)));
  stay.focus();
}

followDevice({ language: started.language, timezone: undefined, utc_offset_s: 0 });
byId("language").addEventListener("click", () => api("language", {}).catch(() => {}));
byId("quit").addEventListener("click", askToQuit);
// A file dropped beside its place would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
addEventListener("hashchange", show);
show();
