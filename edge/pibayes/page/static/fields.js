// Reads what people type, with the service's own limits, so that mistakes are told in the page's language.

import { Mistake } from "./api.js";
import { button, byId, el, fill } from "./dom.js";
import { message, say } from "./language.js";

const typed = (input) => input.value.normalize("NFKC").trim();

/** Null if left empty. */
export function readNumber(input, low, high, name) {
  const text = typed(input).replace(/[,\u3002]/, ".");
  if (!text) return null;
  const number = /^(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : NaN;
  if (number >= low && number <= high) return number;
  throw new Mistake("{name} must be a number from {low} to {high}.", { name, low, high });
}

export const readAge = (input) => readNumber(input, 18, 120, message("Age"));

export function readCode(input) {
  const code = typed(input).replaceAll(" ", "").toUpperCase();
  if (/^([A-Z0-9][A-Z0-9-]{0,19})?$/.test(code)) return code;
  throw new Mistake("A visitor code is up to 20 letters, digits and hyphens.");
}

/** A kiosk has no keyboard. Fills the element `id` with keys for the last chosen box of its form. */
export function addPad(id, { hasPoint = false } = {}) {
  const form = byId(id).closest("form");
  let box = form.querySelector("input");
  form.addEventListener("focusin", ({ target }) => {
    if (target.matches("input[inputmode]")) box = target;
  });
  form.addEventListener("reset", () => (box = form.querySelector("input")));
  const edit = (change) => () => {
    if (box.selectionEnd - box.selectionStart === box.value.length) box.value = ""; // As a keyboard would.
    box.value = change(box.value).slice(0, box.maxLength);
    box.dispatchEvent(new Event("input"));
  };
  const key = (text) => button(text, edit((value) => value + text));
  fill(
    byId(id),
    [..."123456789"].map(key),
    hasPoint ? key(".") : el("span"),
    key("0"),
    button(say("Erase"), edit((value) => value.slice(0, -1)), "erase"),
  );
  // The caret stays in its box, to show where the digits go.
  byId(id).addEventListener("mousedown", (event) => event.preventDefault());
}
