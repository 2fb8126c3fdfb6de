// Job 3: corrections. The server keeps everything, and this draws what it says.

import { button, el, fill, redraw, redrawEach } from "./dom.js";
import { api, attempt, card, download, dropZone, field, follow, grid, kept, lines, problemNote } from "./frame.js";
import { given, message, say } from "./language.js";
import { drawSignal } from "./signal.js";

const TYPING_MS = 600;
const tab = kept("cases");
const parts = Object.fromEntries(["trouble", "added", "count", "cases", "pager", "models", "keeping"].map((name) => [name, el("div")]));
const confirming = card(message("Confirm what really happened"), parts.count, parts.cases, parts.pager);
const retraining = card(message("Retrain and compare"), parts.models);
const updaters = new WeakMap();
let queue = Promise.resolve();

/** One at a time, so that quick clicks are saved in their order, and retraining sees them all. */
function inTurn(work) {
  const result = queue.then(work);
  queue = result.catch(() => {});
  return result;
}

const refresh = () => inTurn(() => attempt(parts.trouble, async () => draw(await api("cases/show", { page: tab.page }))));

async function change(path, body) {
  try {
    return await inTurn(() => api(`cases/${path}`, body));
  } finally {
    await refresh();
  }
}

/** What is answered or typed is set in place, so that no button is replaced under the pointer. */
function drawEach(node, items, fixedPart, keyOf, drawOne) {
  redrawEach(node, items.map(fixedPart), keyOf, drawOne);
  items.forEach((item, place) => updaters.get(node.children[place])(item));
}

function draw(state) {
  tab.page = state.total ? state.page : undefined;
  confirming.hidden = retraining.hidden = !state.total;
  if (state.trouble) fill(parts.trouble, problemNote({ words: state.trouble }));
  redraw(parts.count, [state.total, state.waiting], () => el("p", { role: "status" },
    say("Answered: {done} of {total}. Each answer is saved at once.", { done: state.total - state.waiting, total: state.total })));
  drawEach(parts.cases, state.cases, ({ answer, wearer, ...rest }) => ({ ...rest, shown: rest.verdict("en") }), (each) => each.key, drawCase);
  redraw(parts.pager, [state.page, state.pages], () => state.pages > 1 && drawPager(state));
  drawEach(parts.models, state.models, ({ answered, total, trial, ...rest }) => rest, (each) => each.name, drawModel);
  redraw(parts.keeping, state.is_kept, () => drawKeeping(state));
}

function drawPager({ page, pages }) {
  const turn = (label, to) => Object.assign(button(say(label), async () => {
    await inTurn(() => {});
    tab.page = to;
    await refresh();
    confirming.scrollIntoView();
  }), { disabled: to < 0 || to >= pages });
  return el("div", { class: "row pager" },
    turn(message("Earlier cases"), page - 1), say("Page {page} of {pages}", { page: page + 1, pages }), turn(message("More cases"), page + 1));
}

const fact = (name, ...value) => [el("dt", {}, say(name)), el("dd", {}, value)];
const localTime = (iso) => say((code) => new Date(iso).toLocaleString(code === "en" ? "en-GB" : code, { dateStyle: "medium", timeStyle: "medium" }));

function drawCase(item) {
  const status = el("div");
  const save = (cells) => attempt(status, () => change("answer", { key: item.key, ...cells }));
  const choices = item.options.map(({ value, title }) => button(say(title), () => save({ answer: value })));
  const undo = button(say("Undo"), () => save({ answer: "" }), "quiet");
  const unsaved = `wearer ${item.key}`;
  let typing = null;
  const saveWearer = async () => {
    clearTimeout(typing);
    const typed = wearer.value;
    if (await save({ wearer: typed }) && typed === wearer.value) tab[unsaved] = undefined;
  };
  const wearer = el("input", { maxlength: 100, autocomplete: "off", change: saveWearer, input: () => {
    tab[unsaved] = wearer.value;
    clearTimeout(typing);
    typing = setTimeout(saveWearer, TYPING_MS);
  } });
  if (tab[unsaved] !== undefined) { // The page was reloaded before it was saved.
    wearer.value = tab[unsaved];
    saveWearer();
  }
  const node = el("article", { class: "case" },
    el("h3", {}, localTime(item.time), " ", el("span", { class: "hint" }, item.source)),
    item.signal ? drawSignal(item.signal) : el("p", { class: "hint no-signal" }, item.blocks || say("No signal was kept for this case.")),
    el("div", {},
      el("dl", {},
        fact(message("Staff said"), say(item.verdict), item.by && ` (${item.by})`, item.note && el("q", {}, item.note)),
        fact(message("The model said"), typeof item.said === "function" ? say(item.said) : item.said ?? say("nothing"))),
      item.can_teach
        ? el("details", {}, el("summary", {}, say("What was measured")), el("p", { class: "hint readings" }, say(item.readings)))
        : el("p", { class: "hint" }, say("No readings were kept, so this case cannot teach the model."))),
    el("div", { class: "row answers" },
      el("fieldset", {}, el("legend", {}, say("What was it really?")), choices, undo), field(message("Wearer (optional)"), wearer)),
    status);
  updaters.set(node, (now) => {
    choices.forEach((choice, place) => (choice.ariaPressed = item.options[place].value === now.answer));
    undo.disabled = !now.answer;
    if (tab[unsaved] === undefined && document.activeElement !== wearer) wearer.value = now.wearer;
  });
  return node;
}

function drawModel(model) {
  const { name } = model;
  const [count, status, outcome] = [el("p"), el("div"), el("div")];
  const watch = (begin) => attempt(status, async () => {
    retrain.disabled = true;
    try {
      const task = await begin();
      tab[`task ${name}`] = task;
      await follow(task, status, message("Retraining and comparing…"));
      await refresh();
    } finally {
      tab[`task ${name}`] = undefined;
      retrain.disabled = false;
    }
  });
  const retrain = button(say("Retrain"), () => watch(async () => (await inTurn(() => api("cases/retrain", { name }))).task), "primary");
  if (tab[`task ${name}`]) watch(() => tab[`task ${name}`]);
  const zone = dropZone({ label: message("Drop in the model file that the device runs"), accept: ".json", onFiles: ([file]) => change("model", { name, file: file.id }) });
  const node = el("section", { class: "retraining" },
    el("h3", {}, say("Model: {name}", { name })),
    count,
    model.obstacle ? [el("p", { class: "warning" }, say(model.obstacle)), model.is_missing && zone] : [
      model.others.length > 0 && el("p", { class: "warning" }, say(
        "Another version of this model ran on {devices}, and is not compared here. If it was your own, or retrained, drop in its file below, or what it learnt will be lost.",
        { devices: model.others.join(", ") })),
      el("details", {},
        el("summary", {}, model.is_given ? say("Starts from the model that you dropped in") : say("Starts from the model that came with pibayes")),
        zone,
        model.is_given && model.is_shipped && el("div", { class: "row" },
          button(say("Use the model that came with pibayes"), () => attempt(status, () => change("model", { name }))))),
      el("div", { class: "row" }, retrain),
    ],
    status, outcome);
  updaters.set(node, ({ answered, total, trial }) => {
    fill(count, say("Its cases answered: {answered} of {total}.", { answered, total }));
    retrain.classList.toggle("primary", !trial);
    redraw(outcome, trial, () => trial && drawTrial(name, trial));
  });
  return node;
}

function drawTrial(name, { standing, verdict, counts, notes, file }) {
  const saving = (label, style) => [
    el("div", { class: "row" }, download({ url: `cases/new-model?${new URLSearchParams({ name })}`, name: file }, label, style)),
    el("p", {}, say("Next, copy that file to the Pi, and run this there:")),
    el("p", {}, el("code", {}, `sudo pibayes install-model ${file}`)),
  ];
  return [
    el("p", { class: standing === "good" ? "verdict" : "verdict warning", role: "status" }, say(given(verdict))),
    counts && grid([message("On cases that it had not learnt"), message("Old model"), message("New model")], [
      counts.old.events && [message("Real events missed, of {count}", { count: counts.old.events }), counts.old.missed, counts.new.missed],
      counts.old.others && [message("Other cases judged wrongly, of {count}", { count: counts.old.others }), counts.old.wrong, counts.new.wrong],
    ].filter(Boolean)),
    lines(notes.map(given), "hint"),
    standing === "good" && saving(message("Save the model for the Pi"), "primary"),
    standing === "doubtful" && el("details", {}, el("summary", {}, say("Use it in spite of this")), saving(message("Save the unproven model"))),
  ];
}

function drawKeeping({ folder, is_kept }) {
  const asking = el("div");
  const remove = () => attempt(asking, async () => {
    fill(parts.added);
    await change("remove", {});
  });
  const ask = () => {
    const keep = button(say("Keep them"), () => fill(asking));
    fill(asking, el("div", { class: "card asking", role: "alert" },
      el("p", {}, say("Remove every case, your answers and the models kept with them? This cannot be undone. Your export files and the models that you saved stay where they are.")),
      el("div", { class: "row" }, button(say("Yes, remove them"), remove), keep)));
    keep.focus();
  };
  return [
    el("p", { class: "hint" }, say("Cases are health data. They stay on this computer until you remove them, in this folder:"), " ", el("code", {}, folder)),
    is_kept && el("p", {}, button(say("Remove all cases"), ask)),
    asking,
  ];
}

async function addExports(files) {
  fill(parts.added, el("label", { class: "working" }, el("span", { role: "status" }, say("Reading the file…")), el("progress")));
  let added = [];
  try {
    await inTurn(() => {});
    tab.page = undefined;
    added = (await change("add", { files: files.map((file) => file.id) })).lines;
  } finally {
    fill(parts.added, added.map((line) => el("p", { role: "status" }, say(line))));
  }
}

export function start(root) {
  confirming.hidden = retraining.hidden = true;
  fill(root,
    el("h1", {}, say("Corrections", { context: "app" })),
    el("p", { class: "lead" }, say("Confirm what really happened, and teach the devices' model.")),
    card(message("Add the devices' exports"),
      dropZone({
        label: message("Drop in one export or several"),
        hint: message("To make one, run this on the Pi: sudo pibayes export --out FOLDER"),
        accept: ".json", multiple: true, onFiles: addExports,
      }),
      parts.added),
    parts.trouble, confirming, retraining, parts.keeping);
  addEventListener("focus", () => root.hidden || refresh()); // Another tab may have answered.
  refresh();
}
