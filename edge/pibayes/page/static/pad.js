// An on-screen number pad, since a kiosk has no keyboard.

import { button, byId, el, fill } from "./dom.js";
import { say } from "./language.js";

/** Fills the element `id` with keys that type into whichever box of its form was last chosen. */
export function addPad(id, { hasPoint = false } = {}) {
  const form = byId(id).closest("form");
  let box = form.querySelector("input");
  form.addEventListener("focusin", ({ target }) => {
    if (target.matches("input[inputmode]")) box = target;
  });
  form.addEventListener("reset", () => (box = form.querySelector("input")));
  const edit = (change) => () => (box.value = change(box.value).slice(0, box.maxLength));
  const key = (text) => button(text, edit((value) => value + text));
  fill(
    byId(id),
    [..."123456789"].map(key),
    hasPoint ? key(".") : el("span"),
    key("0"),
    button(say("Erase", "删除"), edit((value) => value.slice(0, -1)), "erase"),
  );
  // The caret stays in its box, to show where the digits go.
  byId(id).addEventListener("mousedown", (event) => event.preventDefault());
}
