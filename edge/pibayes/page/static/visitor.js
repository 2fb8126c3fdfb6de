// The visitor's way through a test. The service owns the test; the page, only the steps before it.

import { explain, newId, post } from "./api.js";
import { byId, el, fill, isSettling, settle, whenUntouched } from "./dom.js";
import { addPad, readAge, readCode } from "./fields.js";
import { attachKeyboard } from "./keyboard.js";
import { inEveryLanguage, message, resetLanguage, say } from "./language.js";
import "./locked.js";
import { sound } from "./sound.js";
import { cue } from "./visitor-cues.js";
import { drawVisit } from "./visitor-screens.js";
import { watch } from "./watch.js";

const QUESTIONS = ["fell", "serious", "unsteady", "worried", "aid", "age", "code"];
const FORGET_ANSWERS_S = 60;
const FORGET_WHEN_READY_S = 180; // Clipping the sensor on takes a while.
const DOUBT_AFTER_S = 30; // Whoever touches the screen after this long may be someone else.
const WARN_BEFORE_S = 20;
const STAY_EVERY_MS = 1000;
const HOLD_EVERY_MS = 2000;
const UNFINISHED = ["ready-tug", "testing", "confirm", "whose"];

const main = document.querySelector("main");
sessionStorage.screen ??= newId(); // So that a reloaded page still knows its own test.

let state = null;
let step = null;
let answers = {};
let isInDoubt = false;
let isFollowingButton = false; // It was pressed while the instructions showed.
let disownedId = null;
let cameBack = null; // Held while a second question is asked.
let ifTheirs = null; // The way back to a result, which waits likewise.
let hasFallenAfterAll = false; // Said at the result, and held likewise.
let shown = "loading";
let changedMs = 0;
let stayedMs = -Infinity;
let isForgettingSoon = false;
let isSending = false;

const questions = () => QUESTIONS.filter((name) => name !== "serious" || answers.fell_past_year);
const isReady = () => step?.startsWith("ready");
const isOwner = () => state.visit.screen === sessionStorage.screen;

/** Another screen's test never is, and nobody's is only if it pushes no visitor's answers aside. */
function isShown() {
  const { screen, visit } = state.visit;
  if (screen) return isOwner();
  return Boolean(visit) && visit !== disownedId && (step === null || step === "ready-tug" || isFollowingButton);
}

function screenToShow() {
  if (!state.visit) return "device";
  const { phase, see_staff } = state.visit;
  if (ifTheirs) return "whose";
  if (!isShown() || (step && phase === "result")) return step ?? "idle";
  if (phase === "confirm" && cameBack !== null) return "whose";
  if (hasFallenAfterAll) return "serious";
  return see_staff ? "see-staff" : phase;
}

const forgetAfterS = () => (isReady() ? FORGET_WHEN_READY_S : FORGET_ANSWERS_S);
const touch = whenUntouched(
  forgetAfterS,
  () => {
    // A result that was held for someone who has left must not come back on the screen.
    if (shown === "ready-tug") ACTIONS.finish();
    else if (shown === step || ifTheirs?.leave === forget || ["idle", "device"].includes(shown)) forget();
  },
);
const touchForDoubt = whenUntouched(
  () => DOUBT_AFTER_S,
  () => {
    isInDoubt = true;
    if (hasFallenAfterAll) answer({}); // A fall counts, even if they left at the next question.
  },
);
const touchForWarning = whenUntouched(
  () => forgetAfterS() - WARN_BEFORE_S,
  () => {
    isForgettingSoon = shown === step;
    if (state) draw();
  },
);

/** The seconds until the service clears what this page shows, if it is going to. */
const clearsInS = () => (shown !== step && state?.visit && isShown() ? state.visit.clears_in_s : undefined);

/** A held key or a wheel fires far more often than the service need hear. */
function stay() {
  isForgettingSoon = false;
  if (clearsInS() === undefined || performance.now() - stayedMs < STAY_EVERY_MS) return;
  stayedMs = performance.now();
  post("visit/hold", { visit: state.visit.visit, is_reading: true }).catch(() => {});
}

function draw() {
  const next = screenToShow();
  drawVisit(state, state.visit && isShown());
  cue(next, state.visit);
  if (next !== shown) show(next);
  byId("clearing").hidden = !(isForgettingSoon || clearsInS() <= WARN_BEFORE_S);
}

function show(next) {
  shown = next;
  isForgettingSoon = false;
  stayedMs = -Infinity;
  touch();
  touchForDoubt();
  touchForWarning();
  if (next === "result" || next === "retry") isInDoubt = false;
  fill(byId("problem"));
  for (const section of main.children) section.hidden = section.id !== next;
  const [number, count] = [questions().indexOf(step) + 1, questions().length];
  for (const line of main.querySelectorAll(".count")) {
    fill(line, number > 0 && say("Question {number} of {count}", { number, count }));
  }
  scrollTo(0, 0);
  settle(main);
  (byId(next).querySelector("input") ?? byId(next).querySelector("h1")).focus();
  hold();
}

function goTo(next) {
  step = next;
  if (state) draw();
}

/** From the end of the questions the service knows the visit, so that neither a fall nor the answers are lost. */
function tellReady(fields) {
  if (!answers.request_id) return;
  // The next one makes up for a lost one, and silence counts as leaving.
  post("visit/ready", { ...answers, ...fields, screen: sessionStorage.screen }).catch(() => {});
}

function dropAnswers() {
  tellReady({ has_left: true });
  answers = {};
  step = null;
  isFollowingButton = false;
  for (const form of document.forms) form.reset();
}

function forget() {
  ifTheirs = null;
  dropAnswers();
  resetLanguage();
  fill(byId("problem"));
  goTo(null);
}

/** Brings the page's own steps into line with the service, whether or not a reply was lost. */
function follow(visit) {
  state.visit = visit;
  if (ifTheirs?.phase !== visit?.phase || ifTheirs?.visit !== visit?.visit) ifTheirs = null;
  if (!visit) return draw();
  if (visit.phase !== "confirm") cameBack = null;
  if (!visit.result?.needs_fall_answer || !isShown()) hasFallenAfterAll = false;
  if (visit.phase === "testing") disownedId = null;
  if (step === "ready-tug") {
    const hasMovedOn = isOwner() ? visit.phase !== "result" : Boolean(visit.screen);
    if (visit.visit !== answers.visit || hasMovedOn || visit.see_staff) dropAnswers();
  } else if (step && isOwner()) dropAnswers();
  else if (visit.screen || visit.phase === "idle") isFollowingButton = false;
  else if (isFollowingButton && (visit.phase === "result" || visit.see_staff)) dropAnswers();
  else if (step === "ready-walk" && visit.by_button && visit.phase === "testing") isFollowingButton = true;
  const before = shown;
  draw();
  if (shown === "idle" && before !== "idle") resetLanguage();
}

async function send(command, body) {
  if (isSending) return;
  isSending = true;
  try {
    const visit = await post(`visit/${command}`, { ...body, screen: sessionStorage.screen });
    changedMs = performance.now();
    follow(visit);
  } catch (error) {
    fill(byId("problem"), explain(error));
  } finally {
    isSending = false;
  }
}

/** Keeps a result for its second test, and says that there is a screen to ask at after a button's test. */
function hold() {
  tellReady();
  const isHolding = shown === "ready-tug" || (shown === "testing" && state.visit.by_button);
  // The next hold makes up for a lost one, and a lost service has its own cover.
  if (isHolding) post("visit/hold", { visit: state.visit.visit }).catch(() => {});
}

const begin = (fields) => send("start", { ...fields, in_doubt: isInDoubt });

const answerAtResult = (fields) => send("answer", { ...fields, visit: state.visit.visit });

function answer(fields) {
  if (hasFallenAfterAll) return answerAtResult({ ...fields, fell_past_year: true });
  Object.assign(answers, fields);
  if (!answers.fell_past_year) delete answers.fall_was_serious;
  const next = questions()[questions().indexOf(step) + 1];
  if (!next) answers.request_id ??= newId();
  goTo(next ?? "ready-walk");
}

function goBack() {
  if (hasFallenAfterAll) {
    hasFallenAfterAll = false;
    draw();
  } else if (step === QUESTIONS[0]) forget();
  else goTo(questions().at(isReady() ? -1 : questions().indexOf(step) - 1));
}

/** After the button, the visitor's answers are still in the page and not in the visit. */
function confirmTest(came_back, isMine) {
  const whose = isFollowingButton ? { ...(isMine && answers), is_mine: false } : { is_mine: isMine };
  send("confirm", { ...whose, visit: state.visit.visit, came_back });
}

/** A result is brought back or changed only for the person whose it is. */
function onceTheirs(go) {
  const { in_doubt, screen } = state.visit;
  return screen && !isInDoubt && !in_doubt ? go() : askWhose(go, ACTIONS.finish);
}

function askWhose(go, leave) {
  const { phase, visit } = state.visit;
  ifTheirs = { phase, visit, go, leave };
  draw();
}

function answerWhose(isMine) {
  if (!ifTheirs) return confirmTest(cameBack, isMine);
  const { go, leave } = ifTheirs;
  ifTheirs = null;
  (isMine ? go : leave)();
}

const stopTest = (fields) => send("stop", { ...fields, visit: state.visit.visit });

const ACTIONS = {
  start: () => {
    sessionStorage.screen = newId();
    isInDoubt = false;
    goTo(QUESTIONS[0]);
  },
  answer: ({ name, value }) => answer({ [name]: JSON.parse(value) }),
  skipTyping: ({ form }) => {
    form.reset();
    answer({ [form.id]: null });
  },
  back: goBack,
  begin: () => begin({ ...answers, test: step.replace("ready-", "") }),
  unableToBegin: () => {
    const go = () => begin({ ...answers, is_unable: true });
    return isInDoubt ? askWhose(go, forget) : go();
  },
  again: () => begin(isFollowingButton ? answers : { test: state.visit.test, visit: state.visit.visit }),
  cameBack: ({ value }) => {
    if (!state.visit.in_doubt || !(isOwner() || step)) return confirmTest(JSON.parse(value), false);
    cameBack = JSON.parse(value);
    draw();
  },
  whose: ({ value }) => answerWhose(JSON.parse(value)),
  notMine: () => {
    disownedId = state.visit.visit;
    isFollowingButton = false;
    draw();
  },
  tug: () => {
    answers = { visit: state.visit.visit };
    goTo("ready-tug");
  },
  leaveTug: () =>
    onceTheirs(() => {
      dropAnswers();
      draw();
    }),
  stop: () => (state.visit.test === "tug" ? onceTheirs(stopTest) : stopTest()),
  toResult: () => onceTheirs(stopTest),
  unable: () => onceTheirs(() => stopTest({ is_unable: true })),
  fellAfterAll: ({ value }) =>
    onceTheirs(async () => {
      hasFallenAfterAll = JSON.parse(value);
      if (hasFallenAfterAll) return draw();
      await answerAtResult({ fell_past_year: false });
      byId("band").focus();
    }),
  print: () => print(),
  finish: () => {
    dropAnswers();
    send("clear", { visit: state.visit.visit });
  },
};

for (const control of document.querySelectorAll("[data-do]")) {
  control.addEventListener("click", () => ACTIONS[control.dataset.do](control));
}

for (const [name, read] of [["age", readAge], ["code", readCode]]) {
  addPad(`${name}-pad`);
  byId(name).addEventListener("submit", (event) => {
    event.preventDefault();
    const box = byId(`${name}-box`);
    if (isSettling(main) && !box.value) return; // Enter, pressed twice.
    try {
      answer({ [name]: read(box) });
    } catch (error) {
      fill(byId("problem"), explain(error));
    }
  });
}

attachKeyboard(byId("code-box"));

function onState(latest, askedMs) {
  if (isSending || askedMs < changedMs) return;
  const wasUnfinished = UNFINISHED.includes(shown) && (isOwner() || shown === "ready-tug");
  state = latest;
  follow(latest.visit);
  if (wasUnfinished && shown === "idle") {
    fill(byId("problem"), say("That visit ended unfinished. Please start again."));
  }
}

fill(byId("connecting"), inEveryLanguage(message("Connecting…")).flatMap((words) => [words, " "]));
for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, stay, true);
setInterval(hold, HOLD_EVERY_MS);
watch({
  onState,
  onPoll: (emergency) => sound(emergency && "urgent"),
  actions: ({ id }) =>
    el("a", { class: "button", href: `/staff?seen=${encodeURIComponent(id)}` }, say("Staff: acknowledge")),
});
