// Runs what staff ask for, and tells them how it went.

import { Mistake, explain, post } from "./api.js";
import { button, byId, fill, settle } from "./dom.js";

const NOTICE_MS = 8000;
const WAITING_AFTER_MS = 500;

/** Carries "changed" after each action, "signed-out", and "find", "join" and "history" between tabs. */
export const staffEvents = new EventTarget();

export async function command(name, body) {
  // A site waits for the device's word, which can take seconds.
  const timer = setTimeout(() => (byId("waiting").hidden = false), WAITING_AFTER_MS);
  try {
    return await post(`staff/${name}`, { by: "staff", ...body });
  } finally {
    clearTimeout(timer);
    byId("waiting").hidden = true;
  }
}

let noticeTimer;

export function clearNotices() {
  clearTimeout(noticeTimer);
  fill(byId("problem"));
  fill(byId("done"));
}

/** Makes a listener that ignores a second press while busy. `work` may return words to show. */
export function action(work) {
  let isBusy = false;
  return async (event) => {
    event?.preventDefault();
    if (isBusy) return;
    isBusy = true;
    let isAnswered = true;
    clearNotices();
    try {
      fill(byId("done"), await work());
      settle(document.body);
      noticeTimer = setTimeout(() => fill(byId("done")), NOTICE_MS);
    } catch (error) {
      isAnswered = error instanceof Mistake || error.status === 400;
      if (error.status === 401) staffEvents.dispatchEvent(new Event("signed-out"));
      else fill(byId("problem"), error.wearer && `${error.wearer} · `, explain(error));
      if (!(error instanceof Mistake) && error.status === undefined) throw error;
    } finally {
      isBusy = false;
      // After a refusal too: another screen may have been first.
      if (isAnswered) staffEvents.dispatchEvent(new Event("changed"));
    }
  };
}

export const actionButton = (label, work, style) => button(label, action(work), style);

export const onSubmit = (id, work) => byId(id).addEventListener("submit", action(work));

/** Opens a dialog, and gives the value that it closes with: "" if it was dismissed. */
export async function answerOf(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  settle(dialog);
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  settle(document.body);
  return dialog.returnValue;
}

export async function confirmed(question) {
  fill(byId("question"), question);
  const answer = await answerOf(byId("confirm"));
  fill(byId("question"));
  return answer === "yes";
}
