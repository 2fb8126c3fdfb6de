// Chooses a month of the site's record.

import { byId, el, redraw } from "./dom.js";
import { currentLanguage, monthName, wallClock } from "./language.js";

const MONTHS_OFFERED = 13;

function setLinks() {
  const query = new URLSearchParams({ month: byId("month").value, language: currentLanguage() });
  byId("record-page").href = `/record?${query}`;
  byId("record-sheet").href = `/api/staff/record.csv?${query}`;
}

export function drawRecord({ has_record, time }) {
  byId("tab-record").hidden = !has_record;
  if (!has_record) return;
  const now = wallClock(time);
  const months = Array.from({ length: MONTHS_OFFERED }, (_, back) =>
    new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - back, 15)));
  redraw(byId("month"), months, () =>
    months.map((month) => el("option", { value: month.toISOString().slice(0, 7) }, monthName(month))));
  setLinks();
}

byId("month").addEventListener("change", setLinks);
byId("language").addEventListener("click", setLinks);
