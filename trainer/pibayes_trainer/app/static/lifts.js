// Lifts: drop in the ledger, and get today's list.

import { button, byId, el, fill } from "./dom.js";
import { api, attempt, card, download, dropZone, follow, grid, kept, lines, problemNote, viewLink, viewer } from "./frame.js";
import { message, say } from "./language.js";
import { ledgerView } from "./ledger.js";
import { readingChoices } from "./reading.js";

const HEADINGS = [
  message("Order", { context: "repair list" }), message("Lift", { context: "ledger" }), message("Symptom", { context: "ledger" }),
  message("Waited", { context: "repair list" }), message("Why", { context: "repair list" }),
];

function jobCells(job) {
  const others = Object.entries(job.others).map(([name, cell]) => `${name}: ${cell}`).join(" · ");
  const below = (text) => text && el("div", { class: "hint" }, text);
  return [
    el("div", {}, `${job.order} `, job.severity !== "routine" && el("strong", {}, job.severity_words)),
    job.unit,
    el("div", {}, job.symptom, below(others)),
    el("div", {}, job.waited, below(job.reported)),
    el("div", {}, job.reasons.map((reason) => el("div", {}, reason))),
  ];
}

function drawList({ title, jobs, notes, model, workbook, page, overview, no_overview }) {
  const printable = Object.assign(viewer(page), { hidden: true });
  return [
    el("h3", {}, title),
    lines(notes, "hint"),
    el("div", { class: "row" },
      button(say("Print the list"), () => printable.contentWindow.print(), "primary"),
      download(workbook, message("Save for Excel")),
      overview && viewLink(overview, message("Open the manager's page")),
      overview && download(overview, message("Save the manager's page"))),
    jobs.length > 0 && el("div", { class: "repairs" },
      grid(HEADINGS, jobs.map(jobCells), (row) => jobs[row]?.severity === "urgent" && "urgent")),
    [model, no_overview].map((words) => words && el("p", { class: "hint" }, say(words))),
    printable,
  ];
}

function drawCounts({ jobs }) {
  const urgent = jobs.filter((job) => job.severity === "urgent").length;
  return el("p", { class: urgent ? "problem" : "verdict", role: "status" },
    say("Open faults: {count}. Urgent: {urgent}.", { count: jobs.length, urgent }), " ",
    urgent > 0 && say("If someone is trapped, start the rescue now."));
}

export function start(root) {
  const state = kept("lifts");
  const [named, counts, status, list, listStatus, templateStatus, reading] = Array.from({ length: 7 }, () => el("div"));
  const ledger = ledgerView(choose);
  const ledgerCard = card(message("Check how it was read"), ledger.node);
  const listCard = card(message("Today's list"), listStatus, list);
  let [turn, task, saving, choices] = [0, null, Promise.resolve()];

  function showFile() {
    choices = readingChoices(state.reading ?? {}, (chosen) => {
      state.reading = chosen;
      refresh({ isNewFile: true });
    }, ["encoding", "separator"]);
    fill(reading, choices.node);
    refresh({ isNewFile: true });
  }

  /** Choices are stored in order, and nothing read before the last of them is shown. */
  function choose(key, name, value, place) {
    const mine = ++turn;
    saving = saving.then(async () => {
      await attempt(place, () => api("lifts/remember", { ledger: key, name, value }));
      if (mine === turn) refresh();
    });
  }

  /** A later call takes over from an earlier one, so a list never stays beside another ledger. */
  async function refresh({ isNewFile = false } = {}) {
    const mine = ++turn;
    if (task) api("cancel", { task }).catch(() => {});
    const run = async (path, outer, title) => {
      const place = el("div");
      fill(outer, place);
      const answer = await attempt(place, async () => {
        const started = await api(path, { file: state.file.id, reading: state.reading });
        if (mine !== turn) return api("cancel", started);
        return follow((task = started.task), place, title);
      });
      if (mine !== turn) return null;
      task = null;
      if (!answer) place.append(button(say("Try again"), () => refresh({ isNewFile })));
      return answer;
    };
    for (const stale of [counts, list, listStatus]) fill(stale);
    if (isNewFile) ledgerCard.hidden = listCard.hidden = true;
    fill(named, el("p", {}, el("strong", {}, state.file.name)));
    first.classList.add("filled");
    const seen = await run("lifts/read", status, message("Reading the ledger…"));
    if (!seen) return;
    choices.offerSheets(seen.sheets);
    if (choices.blame(seen.problem)) return;
    if (seen.problem) return fill(status, problemNote(seen.problem));
    ledger.show(seen, isNewFile);
    [ledgerCard.hidden, listCard.hidden] = [false, !seen.is_readable];
    const ranked = seen.is_readable && await run("lifts/list", listStatus, message("Making the list…"));
    if (!ranked) return;
    fill(counts, drawCounts(ranked), state.reading?.sheet && el("p", { class: "warning" },
      say("Only the sheet “{sheet}” was read. Faults on other sheets, even urgent ones, are not listed.", { sheet: state.reading.sheet })));
    fill(list, drawList(ranked));
  }

  const saveTemplate = () => attempt(templateStatus, async () => download(await api("lifts/template", {}), message("Save for Excel")).click());
  const first = card(message("Your fault ledger"),
    dropZone({
      label: message("Drop the ledger here"),
      hint: message("Excel or CSV, just as you keep it"),
      onFiles([file]) {
        Object.assign(state, { file, reading: {} });
        showFile();
      },
    }),
    el("div", { class: "row no-ledger" }, button(say("No ledger yet? Save an empty one to fill in"), saveTemplate, "quiet")),
    templateStatus, named, el("div", { class: "outcome" }, status, counts), reading);
  ledgerCard.hidden = listCard.hidden = true;
  fill(root,
    el("h1", {}, say("Which lift first?")),
    el("p", { class: "lead" }, say("Drop in the fault ledger, and get today's repair list.")),
    first, ledgerCard, listCard);
  // The list and its files are written in one language.
  byId("language").addEventListener("click", () => state.file && refresh());
  if (state.file) showFile();
}
