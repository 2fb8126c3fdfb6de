// JSON as pibayes reads it. JSON.parse would let a repeated key pass, round a long whole number
// that names a category, and refuse the NaN that many sensors write for "no value".

const MAX_DEPTH = 1000;
const MAX_VALUES = 6_000_000;
/** Texts, lists and objects, each of which takes many times its length in memory. */
export const MAX_PARTS = 1_000_000;
const MAX_DIGITS = 4300;
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/y;
const NUMBER = /-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?/y;
const KEYWORD = /true|false|null/y;
const NOT_FINITE = /NaN|-?Infinity/y;

export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** By counting marks, even those inside texts, since parsing is what must be avoided. */
function checkSize(text) {
  let [brackets, quotes, commas] = [0, 0, 0];
  for (let place = 0; place < text.length; place++) {
    const mark = text[place];
    if (mark === ",") commas++;
    else if (mark === '"') quotes++;
    else if (mark === "[" || mark === "{") brackets++;
  }
  const refuse = (limit, what) => new SyntaxError(`it has over ${limit.toLocaleString("en")} ${what}`);
  if (brackets + (quotes >> 1) > MAX_PARTS) throw refuse(MAX_PARTS, "texts, lists and objects");
  if (commas > MAX_VALUES) throw refuse(MAX_VALUES, "values");
}

/** Objects have no prototype, and long whole numbers are BigInts. Throws SyntaxError. */
export function parseJson(text, { allowNaN = false } = {}) {
  if (text.length > MAX_PARTS) checkSize(text);
  let place = 0;

  function expected(what) {
    throw new SyntaxError(`expected ${what} at character ${place + 1}`);
  }

  function peek() {
    let next = text[place];
    while (next === " " || next === "\n" || next === "\r" || next === "\t") next = text[++place];
    return next;
  }

  function skip(mark) {
    if (peek() !== mark) return false;
    place++;
    return true;
  }

  function take(pattern) {
    pattern.lastIndex = place;
    if (!pattern.test(text)) return null;
    const token = text.slice(place, pattern.lastIndex);
    place = pattern.lastIndex;
    return token;
  }

  function readString() {
    peek();
    return JSON.parse(take(STRING) ?? expected("text in double quotes"));
  }

  function readScalar() {
    let token = take(NUMBER);
    if (token !== null) {
      const number = Number(token);
      if (Math.abs(number) <= Number.MAX_SAFE_INTEGER || /[.eE]/.test(token)) return number;
      if (token.length > MAX_DIGITS) expected(`a number of ${MAX_DIGITS} digits at most`);
      return BigInt(token);
    }
    if ((token = take(KEYWORD))) return JSON.parse(token);
    token = take(NOT_FINITE) ?? expected("a value");
    if (!allowNaN) throw new SyntaxError(`${token} is not a JSON number`);
    return Number(token);
  }

  function readList(depth) {
    const items = [];
    if (skip("]")) return items;
    do items.push(readValue(depth));
    while (skip(","));
    return skip("]") ? items : expected('"," or "]"');
  }

  function readObject(depth) {
    const members = Object.create(null);
    if (skip("}")) return members;
    do {
      const key = readString();
      if (key in members) throw new SyntaxError(`the key '${key}' is given twice`);
      members[key] = skip(":") ? readValue(depth) : expected('":"');
    } while (skip(","));
    return skip("}") ? members : expected('"," or "}"');
  }

  function readValue(depth) {
    if (depth > MAX_DEPTH) throw new SyntaxError("it is nested too deeply");
    if (skip("{")) return readObject(depth + 1);
    if (skip("[")) return readList(depth + 1);
    return peek() === '"' ? readString() : readScalar();
  }

  const value = readValue(0);
  return peek() === undefined ? value : expected("nothing more");
}
