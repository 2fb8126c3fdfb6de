// Follows the device's state, and covers the page for an emergency or a lost service.

import { get } from "./api.js";
import { el, redraw, redrawList, settle } from "./dom.js";
import { followDevice, inEveryLanguage, message, sayMessage } from "./language.js";

const POLL_MS = 300;
const ANSWER_LIMIT_MS = 2000;
const MISSES_UNTIL_LOST = 2;
const TITLES = {
  fall: message("Someone may have fallen"),
  help: message("Someone has called for help"),
};
export const STATES = {
  still_down: ["high", message("Still down"), message("The wearer has not been seen to get up and walk.")],
  up_again: ["medium", message("Up again"), message("The wearer got up and walked, but may be hurt. Still check on them.")],
};

export const emergencyTitle = ({ label }) => TITLES[label] ?? message("Emergency");

// Whoever comes running did not choose the page's language.
const forAll = (tag, words) => el(tag, {}, inEveryLanguage(words));
const onOneLine = (words) => inEveryLanguage(words).map((node) => node.textContent).join(" · ");
const howManyMore = (count) => onOneLine(message("{count} more", { count }));
const stateTag = (state) => state in STATES && el("strong", { class: "state" }, onOneLine(STATES[state][1]));
const otherOf = ({ other_message: message, other_time: time, translations }) => ({ message, time, translations });

function cover(id) {
  const dialog = el("dialog", { id, class: "cover", role: "alertdialog", "aria-labelledby": `${id}-title` });
  dialog.addEventListener("cancel", (event) => event.preventDefault());
  document.body.append(dialog);
  return dialog;
}

function heading(dialog, words) {
  const title = forAll("h1", words);
  // Focus starts here, so that a key already on its way down acknowledges nothing.
  return Object.assign(title, { id: `${dialog.id}-title`, tabIndex: -1, autofocus: true });
}

function setOpen(dialog, isOpen) {
  if (isOpen === dialog.open) return;
  if (isOpen) dialog.showModal();
  else dialog.close();
  settle(document.body);
}

/**
 * `onState(state, askedMs)` gets each answer. `actions(emergency)` gives the cover's buttons, and
 * is asked again when `mode(emergency)` changes. A mode of null sets the cover aside.
 * `onPoll(emergency, isLost)` follows each try.
 */
export async function watch({ onState, actions, mode = () => "", onPoll = () => {} }) {
  const [alarm, lost] = [cover("emergency"), cover("lost")];
  let isSite = false;
  let emergency = null;
  let misses = 0;
  for (;;) {
    try {
      const askedMs = performance.now();
      const state = await get("state", ANSWER_LIMIT_MS);
      emergency = state.emergency;
      isSite = state.is_site;
      followDevice(state);
      onState(state, askedMs);
      misses = 0;
    } catch {
      misses += 1;
    }
    const isLost = misses >= MISSES_UNTIL_LOST;
    onPoll(emergency, isLost);
    redraw(lost, [isSite], () => [
      heading(lost, isSite ? message("This page has lost the service") : message("This page has lost the device")),
      forAll("p", isSite
        ? message("Alerts cannot be shown here. Check on people yourself.")
        : message("Alerts cannot be shown here. Please tell the staff.")),
      forAll("p", message("Trying again…")),
    ]);
    const shownAs = emergency && mode(emergency);
    if (shownAs !== null) {
      redrawList(alarm, [emergency, isLost, shownAs], () => [
        heading(alarm, emergencyTitle(emergency)),
        el("p", { class: "message" }, stateTag(emergency.state), sayMessage(emergency)),
        // Before the PIN, a screen on the network is told only how many.
        emergency.count > 1 && el("p", { class: "message earlier" },
          howManyMore(emergency.count - 1), emergency.other_message && [": ", sayMessage(otherOf(emergency))]),
        forAll("p", isLost
          ? message("Get help now. This page has lost the device.")
          : message("Please get help now.")),
        el("div", { class: "actions" }, actions(emergency)),
      ]);
    } else {
      redraw(alarm, null, () => null); // It may name a wearer, and the page may be locked next.
    }
    setOpen(alarm, shownAs !== null);
    setOpen(lost, isLost && shownAs === null);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
