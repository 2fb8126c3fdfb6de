// Reads what people type, with the service's own limits, so that mistakes are told in both languages.

import { Mistake } from "./api.js";

const typed = (input) => input.value.normalize("NFKC").trim();

/** Null if left empty. */
export function readNumber(input, low, high, en, zh) {
  const text = typed(input).replace(/[,。]/, ".");
  if (!text) return null;
  const number = /^(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : NaN;
  if (number >= low && number <= high) return number;
  throw new Mistake(
    `${en} must be a number from ${low} to ${high}.`,
    `${zh}应为 ${low} 到 ${high} 之间的数字。`,
  );
}

export const readAge = (input) => readNumber(input, 18, 120, "Age", "年龄");

export function readCode(input) {
  const code = typed(input).replaceAll(" ", "").toUpperCase();
  if (/^([A-Z0-9][A-Z0-9-]{0,19})?$/.test(code)) return code;
  throw new Mistake(
    "A visitor code is up to 20 letters, digits and hyphens.",
    "访客编号最多 20 位，只能用字母、数字和连字符。",
  );
}
