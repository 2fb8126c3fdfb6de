// Turns the pages of the overview's long lists.

import { button, byId, el, redraw, settle } from "./dom.js";
import { say } from "./language.js";
import { staffEvents } from "./staff-actions.js";

/** By list, where each page that was turned to starts. The first page is in none. */
let turned = {};

export const pagesQuery = () =>
  `${new URLSearchParams(Object.entries(turned).flatMap(([name, starts]) => starts.slice(-1).map((start) => [`${name}_from`, start])))}`;

function turn(wanted) {
  turned = wanted;
  staffEvents.dispatchEvent(new Event("changed"));
}

export const toFirstPages = () => pagesQuery() && turn({});

export const pageStart = (name, query) => Number(new URLSearchParams(query).get(`${name}_from`));

/** Fills the element `name`-pages, above its list. `query` is what the overview was asked with. */
export function drawPages(name, query, shown, count) {
  const start = pageStart(name, query);
  const holder = byId(`${name}-pages`);
  const earlier = (turned[name] ?? []).filter((each) => each < start);
  const turnTo = (starts) => turn({ ...turned, [name]: starts });
  if (start && !shown && query === pagesQuery()) turnTo(earlier); // The list has shrunk.
  const focused = [...holder.children].indexOf(document.activeElement);
  const step = (label, isPossible, starts) => Object.assign(button(label, () => turnTo(starts)), { disabled: !isPossible });
  const hasChanged = redraw(holder, [start, shown, shown < count && count], () => shown > 0 && shown < count && [
    step(say("Previous page"), start > 0, earlier),
    el("span", {}, say("{first} to {last} of {count}", { first: start + 1, last: start + shown, count })),
    step(say("Next page"), start + shown < count, [...earlier, start, start + shown].filter(Boolean)),
  ]);
  if (!hasChanged || focused < 0) return;
  settle(holder);
  [holder.children[focused], ...holder.children].find((node) => node?.disabled === false)?.focus();
}
