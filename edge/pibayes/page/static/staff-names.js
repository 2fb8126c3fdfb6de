// Asks who is acting. A board is shared, so it asks each time.

import { button, byId, fill, redraw } from "./dom.js";
import { answerOf, command } from "./staff-actions.js";

let mustAsk = false;

export function drawNames({ staff }, isSite) {
  // A kiosk may have no keyboard, so there a name is only offered.
  mustAsk = isSite || staff.length > 0;
  byId("own-name-label").hidden = mustAsk;
  byId("other-name").hidden = staff.length > 0;
  byId("who-go").hidden = staff.length > 0;
  redraw(byId("names"), staff, () => staff.map((name) => button(name, () => byId("who").close(name))));
}

async function askName(what) {
  if (!mustAsk) return byId("own-name").value.trim() || "staff";
  fill(byId("who-what"), what);
  const name = await answerOf(byId("who"));
  fill(byId("who-what"));
  return name;
}

/** Sends a command in someone's name. `what` reminds them of it. Its answer, or null if they cancelled. */
export async function signed(what, name, body) {
  const by = await askName(what);
  return by ? command(name, { ...body, by }) : null;
}

byId("who-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const name = byId("typed-name").value.trim();
  if (name) byId("who").close(name);
  else byId("typed-name").focus();
});
byId("who-cancel").addEventListener("click", () => byId("who").close(""));
