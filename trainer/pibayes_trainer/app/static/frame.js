// The parts that every job's screen is made of. dom.js and language.js are shared with the kiosk.

import { button, el, fill } from "./dom.js";
import { currentLanguage, given, message, say } from "./language.js";

const POLL_MS = 250;
const GONE = message("pibayes has stopped. Start it again, and use the page that it opens.");

/** `words` is a message. `field`, `row` and `column` say where, if that is known. */
export class Problem extends Error {
  constructor(details) {
    super(details.words("en"));
    Object.assign(this, details);
  }
}

class Cancelled extends Error {}

const revive = (_, value) => (value?.$say ? given(value.$say) : value);

async function send(path, { headers, ...options }) {
  const response = await fetch(path, { ...options, headers: { ...headers, "Accept-Language": currentLanguage() } })
    .catch(() => null);
  if (response?.headers.get("Content-Type") !== "application/json") throw new Problem({ words: GONE });
  const answer = JSON.parse(await response.text(), revive);
  if (!response.ok) throw new Problem(answer.problem);
  return answer;
}

/** A POST if there is a body. Each Message in the answer is a message, for `say`. Throws a Problem. */
export const api = (path, body) =>
  send(path, body ? { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : {});

export const started = await api("start");

/** Plain values that outlast a reload, for this tab alone. Each assignment to a key is stored. */
export function kept(name) {
  const key = location.pathname + name;
  return new Proxy(JSON.parse(sessionStorage.getItem(key) ?? "{}"), {
    set(values, field, value) {
      values[field] = value;
      sessionStorage.setItem(key, JSON.stringify(values));
      return true;
    },
  });
}

export const problemNote = (problem) => el("p", { class: "problem", role: "alert" }, say(problem.words));

/** Runs `work`. A Problem is shown in `place`, which is emptied first. Gives undefined if it failed or was cancelled. */
export async function attempt(place, work) {
  fill(place);
  try {
    return await work();
  } catch (error) {
    if (error instanceof Problem) fill(place, problemNote(error));
    else if (error instanceof Cancelled) fill(place, el("p", { class: "hint", role: "status" }, say("Cancelled. Nothing was changed.")));
    else throw error;
  }
}

/** Shows a task's progress in `place`, and gives its answer. Call it within `attempt`. Keep the id, and it works after a reload. */
export async function follow(taskId, place, title = message("Working…")) {
  const bar = el("progress", { "aria-labelledby": `task-${taskId}` });
  const cancel = button(say("Cancel"), () => api("cancel", { task: taskId }).catch(() => {}));
  const box = el("div", { class: "working" }, el("span", { id: `task-${taskId}`, role: "status" }, say(title)), bar, cancel);
  try {
    for (;;) {
      const { state, answer, problem, steps } = await api(`tasks/${taskId}`);
      if (state === "done") return answer;
      if (state === "failed") throw new Problem(problem);
      if (state === "cancelled") throw new Cancelled();
      if (!box.parentNode) place.append(box);
      if (steps[0]?.total) bar.value = steps[0].done / steps[0].total;
      else bar.removeAttribute("value");
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  } finally {
    box.remove();
  }
}

async function upload(file) {
  const values = { name: file.name, limit: started.max_upload_mb };
  if (file.size > values.limit * 1e6) throw new Problem({ words: message("{name} is larger than {limit} MB. Save a part of it, and try that.", values) });
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Problem({ words: message("{name} cannot be read. If it is a folder, choose the files in it. If it is open in another program, close it.", values) });
  });
  return send(`files?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
}

/** A place to drop or choose files. `onFiles` gets them uploaded, as [{id, name}]; a Problem that it throws is shown below. */
export function dropZone({ label, hint, accept = "", multiple = false, onFiles }) {
  const status = el("div");
  const take = (files) => files.length && attempt(status, async () => {
    if (files.length > 1 && !multiple) throw new Problem({ words: message("Drop one file at a time.") });
    fill(status, el("p", { class: "hint", role: "status" }, say("Reading the file…")));
    const uploaded = [];
    for (const file of files) uploaded.push(await upload(file));
    fill(status);
    await onFiles(uploaded);
  });
  const input = el("input", { type: "file", accept, ...(multiple && { multiple: "" }), change: async () => {
    await take([...input.files]);
    input.value = ""; // So that the same file, once mended, can be chosen again.
  } });
  const zone = el("label", {
    class: "drop",
    dragover: () => zone.classList.add("over"),
    dragleave: () => zone.classList.remove("over"),
    drop: (event) => {
      event.preventDefault();
      zone.classList.remove("over");
      take([...event.dataTransfer.files]);
    },
  }, el("strong", {}, say(label)), hint && el("span", { class: "hint" }, say(hint)), el("span", { class: "button" }, say("Choose a file")), input);
  return el("div", {}, zone, status);
}

/** A numbered step. */
export const card = (title, ...children) => el("section", { class: "card step" }, el("h2", {}, say(title)), children);

export const field = (label, control) => el("label", { class: "field" }, el("span", {}, say(label)), control);

export const download = (file, label, style = "") => el("a", { class: `button ${style}`, href: file.url, download: file.name }, say(label));

/** Opens an offered .html file in a tab of its own. */
export const viewLink = (file, label, style = "") =>
  el("a", { class: `button ${style}`, href: `${file.url}?view`, target: "_blank" }, say(label));

/** Shows an offered .html file within the page. */
export const viewer = (file) => el("iframe", { class: "viewer", src: `${file.url}?view`, title: file.name });

const shown = (value) => (typeof value === "function" ? say(value) : value instanceof Node ? value : String(value ?? ""));

/** Headings and cells are text, messages or elements. `classOf(rowIndex, columnIndex)` may mark cells; a heading's row is -1. */
export function grid(headings, rows, classOf = () => "") {
  const cells = (tag, values, row) => el("tr", {}, values.map((value, column) => el(tag, { class: classOf(row, column) || "" }, shown(value))));
  return el("div", { class: "grid", tabindex: 0 },
    el("table", {}, el("thead", {}, cells("th", headings, -1)), el("tbody", {}, rows.map((values, row) => cells("td", values, row)))));
}

export const lines = (messages, style = "") =>
  messages.length > 0 && el("ul", { class: `lines ${style}` }, messages.map((words) => el("li", {}, shown(words))));
