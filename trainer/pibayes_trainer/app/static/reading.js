// How to read a file, for the few that do not say so themselves. A problem appears beside its choice.

import { el, fill } from "./dom.js";
import { field, problemNote } from "./frame.js";
import { message, say } from "./language.js";

const CHOICES = {
  encoding: [message("Text encoding"), { "utf-8": "UTF-8", gb18030: "GBK", big5: "Big5", "utf-16": "UTF-16", cp1252: "Windows-1252" }],
  separator: [message("Between cells"), { ",": ",", ";": ";", tab: "Tab", "|": "|" }],
  decimal: [message("Numbers are written like"), { ".": "1,234.5", ",": "1.234,5" }],
  date_order: [message("The order in a date"), {
    ymd: message("year, month, day"), dmy: message("day, month, year"), mdy: message("month, day, year"),
  }],
};

/** `pairs` are [value, text or message]. */
export function select(pairs, chosen, change, attributes = {}) {
  const option = ([value, words]) => el("option", { value }, typeof words === "function" ? say(words) : words);
  const node = el("select", { ...attributes, change: () => change(node.value) }, pairs.map(option));
  node.value = pairs.some(([value]) => value === chosen) ? chosen : pairs[0][0];
  return node;
}

/** Gives the `node`, and `blame(problem)`, which is true if the problem was shown beside one of the choices. */
export function readingChoices(chosen, onChange, keys = Object.keys(CHOICES)) {
  const [controls, notes] = [{}, {}];
  const change = (key) => (value) => onChange((chosen = { ...chosen, [key]: value }));
  const line = (key, label, control) => {
    [controls[key], notes[key]] = [control, el("div")];
    return el("div", { class: "choice" }, field(label, control), notes[key]);
  };
  const choice = (key, label, pairs) => line(key, label, select([["", message("Work it out")], ...pairs], chosen[key], change(key)));
  const row = el("input", { inputmode: "numeric", value: chosen.header_row ?? "", change: () => change("header_row")(row.value) });
  const sheet = el("div", { class: "choice", hidden: "" });
  const node = el("details", {}, el("summary", {}, say("Was the file read wrongly?")),
    el("div", { class: "reading" }, sheet, line("header_row", message("The row with the headings"), row),
      keys.map((key) => choice(key, CHOICES[key][0], Object.entries(CHOICES[key][1])))));
  node.open = Object.values(chosen).some(Boolean);
  return {
    node,
    offerSheets(names) {
      if (names.length < 2 || controls.sheet) return;
      fill(sheet, [...choice("sheet", message("Sheet"), names.map((name) => [name, name])).children]);
      sheet.hidden = false;
    },
    blame(problem) {
      for (const [key, control] of Object.entries(controls)) {
        control.ariaInvalid = key === problem?.field ? "true" : null;
        fill(notes[key], key === problem?.field && [problemNote(problem), el("p", { class: "hint" }, say("Set this above, or mend the file and drop it in again."))]);
      }
      if (!Object.hasOwn(controls, problem?.field)) return false;
      node.open = true;
      controls[problem.field].focus();
      return true;
    },
  };
}
