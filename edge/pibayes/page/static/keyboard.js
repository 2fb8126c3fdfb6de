// An on-screen keyboard, for a kiosk that has no other.

import { button, el, fill, settle } from "./dom.js";
import { say } from "./language.js";

// A phone or tablet comes over the network, and brings its own.
const IS_OWN_SCREEN = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);

const board = el("div", { id: "keyboard", mousedown: (event) => event.preventDefault() });
const attached = new WeakSet();
const whenGone = new ResizeObserver(() => field?.checkVisibility() || close());
let field = null;
let isTouch = false;

/** Edits as a real key does: at the caret, within the field's length, and with an input event. */
function press(command, text) {
  field.focus({ preventScroll: true });
  document.execCommand(command, false, text);
}

function key(label, click, style) {
  // Someone with a Tab key has no use for these.
  return Object.assign(button(label, click, style), { tabIndex: -1 });
}

function draw(isCapital) {
  const isCode = field.getAttribute("autocapitalize") === "characters";
  const keys = (row) => [...(isCapital || isCode ? row.toUpperCase() : row)].map((text) =>
    key(text, () => {
      press("insertText", text);
      if (isCapital) draw(false);
    }));
  const erase = key(say("Erase"), () => press("delete"), "word");
  const done = key(say("Done", { context: "typing" }), () => {
    close();
    settle(document.body);
  }, "word primary");
  const capital = key(say("Capital"), () => draw(!isCapital), "word");
  const space = key(say("Space"), () => press("insertText", " "), "word");
  const rows = field.type === "number" || ["numeric", "decimal"].includes(field.inputMode)
    ? [[keys("12345"), erase], [keys("67890."), done]]
    : [
        [keys("1234567890"), erase],
        keys(isCode ? "qwertyuiop" : "qwertyuiop/#"),
        keys(isCode ? "asdfghjkl-" : "asdfghjkl-,."),
        [!isCode && capital, keys("zxcvbnm"), !isCode && space, done],
      ];
  fill(board, rows.map((row) => el("div", {}, row)));
}

function open(input) {
  close();
  field = input;
  draw(false);
  // All that is outside an open dialog is deaf to touch.
  (input.closest("dialog") ?? input.closest("main") ?? document.body).append(board);
  document.documentElement.style.setProperty("--keyboard", `${board.offsetHeight}px`);
  input.scrollIntoView({ block: "nearest" });
  whenGone.observe(input);
}

function close() {
  field = null;
  whenGone.disconnect();
  board.remove();
  document.documentElement.style.removeProperty("--keyboard");
}

/**
 * A touch on `input` brings the keyboard up; a real key, or a touch elsewhere, puts it away.
 * With autocapitalize="characters" it has only what a code is made of.
 */
export function attachKeyboard(input) {
  attached.add(input);
  // Where the system has a keyboard too, only one comes up.
  if (IS_OWN_SCREEN) input.setAttribute("virtualkeyboardpolicy", "manual");
  return input;
}

addEventListener("pointerdown", ({ pointerType }) => (isTouch = pointerType !== "mouse"), true);
addEventListener("keydown", () => {
  isTouch = false;
  close();
}, true);
// On the click, not when the focus goes: the page would move between press and release.
addEventListener("click", (event) => {
  if (event.composedPath().includes(board)) return;
  const input = event.target.closest("label")?.control ?? event.target;
  if (isTouch && attached.has(input) && (IS_OWN_SCREEN || input.inputMode === "none")) open(input);
  else close();
});
