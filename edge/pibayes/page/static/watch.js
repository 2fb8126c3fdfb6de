// Follows the device's state, and covers the page for an emergency or a lost service.

import { get } from "./api.js";
import { el, redrawList, settle } from "./dom.js";
import { followDevice, say } from "./language.js";

const POLL_MS = 300;
const ANSWER_LIMIT_MS = 2000;
const MISSES_UNTIL_LOST = 2;
const TITLES = {
  fall: ["Someone may have fallen", "可能有人跌倒了"],
  help: ["Someone has called for help", "有人求助"],
};

export const emergencyTitle = ({ label }) => say(...(TITLES[label] ?? ["Emergency", "紧急情况"]));

// Both languages at once: whoever comes running did not choose the page's.
function both(tag, [en, zh]) {
  return el(tag, {}, el("span", { lang: "zh-Hans" }, zh), el("span", { lang: "en" }, en));
}

function cover(id) {
  const dialog = el("dialog", { id, class: "cover", role: "alertdialog", "aria-labelledby": `${id}-title` });
  dialog.addEventListener("cancel", (event) => event.preventDefault());
  document.body.append(dialog);
  return dialog;
}

function heading(dialog, words) {
  const title = both("h1", words);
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
 */
export async function watch({ onState, actions, mode = () => "" }) {
  const [alarm, lost] = [cover("emergency"), cover("lost")];
  lost.append(
    heading(lost, ["This page has lost the device", "页面与设备的连接已断开"]),
    both("p", ["Alerts cannot be shown here. Please tell the staff.", "这里无法显示警报，请告诉工作人员。"]),
    both("p", ["Trying again…", "正在重新连接……"]),
  );
  let emergency = null;
  let misses = 0;
  for (;;) {
    try {
      const askedMs = performance.now();
      const state = await get("state", ANSWER_LIMIT_MS);
      emergency = state.emergency;
      followDevice(state.language);
      onState(state, askedMs);
      misses = 0;
    } catch {
      misses += 1;
    }
    const isLost = misses >= MISSES_UNTIL_LOST;
    const shownAs = emergency && mode(emergency);
    if (shownAs !== null) {
      redrawList(alarm, [emergency, isLost, shownAs], () => [
        heading(alarm, TITLES[emergency.label] ?? ["Emergency", "紧急情况"]),
        el("p", { class: "message" }, emergency.message),
        emergency.count > 1 && el("p", { class: "message earlier" },
          `另有 ${emergency.count - 1} 条 · ${emergency.count - 1} more: ${emergency.oldest_message}`),
        both("p", isLost
          ? ["Get help now. This page has lost the device.", "请立即找人帮忙。页面与设备的连接已断开。"]
          : ["Please get help now.", "请立即找人帮忙。"]),
        el("div", { class: "actions" }, actions(emergency)),
      ]);
    }
    setOpen(alarm, shownAs !== null);
    setOpen(lost, isLost && shownAs === null);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
