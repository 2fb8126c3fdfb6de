// Typed access to a model file's JSON, with errors that say where the fault is.

import { isObject, MAX_PARTS } from "./json.mjs";

/** Larger numbers are no measurement, and their squares would overflow. */
export const MAX_MAGNITUDE = 1e100;

export class ModelError extends Error {
  name = "ModelError";
}

/** A value in the document, and the path that leads to it. */
export class Entry {
  constructor(value, path = "") {
    this.value = value;
    this.path = path;
  }

  fail(cause) {
    throw new ModelError(`${this.path || "the file"} ${cause}`);
  }

  mapping() {
    return isObject(this.value) ? this.value : this.fail("must be an object");
  }

  /** Refuse other keys: ignoring a misspelt one could change every score. */
  allow(...keys) {
    for (const key of Object.keys(this.mapping())) {
      if (!keys.includes(key)) this.fail(`has the unknown key '${key}'`);
    }
  }

  has(key) {
    return Object.hasOwn(this.mapping(), key);
  }

  /** With no fallback, the key is required. */
  get(key, fallback) {
    const value = this.has(key) ? this.value[key] : fallback;
    if (value === undefined) this.fail(`lacks the key '${key}'`);
    return new Entry(value, this.path ? `${this.path}.${key}` : key);
  }

  items(length) {
    if (!Array.isArray(this.value)) this.fail("must be a list");
    if (length !== undefined && this.value.length !== length) {
      this.fail(`must have ${length} entries, not ${this.value.length}`);
    }
    if (this.value.length > MAX_PARTS) this.fail(`has over ${MAX_PARTS.toLocaleString("en")} entries`);
    return this.value.map((item, place) => new Entry(item, `${this.path}[${place}]`));
  }

  text() {
    return typeof this.value === "string" ? this.value : this.fail("must be text");
  }

  flag() {
    return typeof this.value === "boolean" ? this.value : this.fail("must be true or false");
  }

  choice(choices) {
    if (choices.includes(this.text())) return this.value;
    return this.fail(`is '${this.value}', but must be one of: ${choices.join(", ")}`);
  }

  number(low = -MAX_MAGNITUDE, high = MAX_MAGNITUDE) {
    const isNumber = typeof this.value === "number" || typeof this.value === "bigint";
    if (isNumber && low <= this.value && this.value <= high) return Number(this.value);
    return this.fail(`must be a number from ${low} to ${high}`);
  }

  numbers(length, low) {
    return this.items(length).map((item) => item.number(low));
  }

  /** Rows of numbers that are not negative. */
  table(rowCount, columnCount) {
    return this.items(rowCount).map((row) => row.numbers(columnCount, 0));
  }

  /** A list of texts, all different. */
  texts() {
    const texts = this.items().map((item) => item.text());
    return new Set(texts).size === texts.length ? texts : this.fail("names something twice");
  }

  /** One text for both languages, or an object with `en` and `zh`. */
  phrase() {
    if (typeof this.value === "string") return { en: this.value, zh: this.value };
    this.allow("en", "zh");
    return { en: this.get("en").text(), zh: this.get("zh").text() };
  }
}
