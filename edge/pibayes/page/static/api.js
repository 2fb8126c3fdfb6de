// Requests to the service.

import { message, say } from "./language.js";

const LIMIT_MS = 10000;

/** `status` is 0 when nothing answered. */
export class Refusal extends Error {
  constructor(status, body = {}) {
    super(body.error);
    Object.assign(this, { status, body });
  }
}

async function request(path, limitMs, options = {}) {
  let response, body;
  try {
    response = await fetch(`/api/${path}`, { ...options, signal: AbortSignal.timeout(limitMs) });
    body = await response.json();
  } catch {
    throw new Refusal(response?.ok === false ? response.status : 0);
  }
  if (!response.ok) throw new Refusal(response.status, body);
  return body;
}

export const get = (path, limitMs = LIMIT_MS) => request(path, limitMs, { cache: "no-store" });

export const post = (path, body = {}) =>
  request(path, LIMIT_MS, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-Pibayes": "1" },
    body: JSON.stringify(body),
  });

// Unlike randomUUID, this works over plain HTTP.
export const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

/** A mistake found in the page, before anything is sent. */
export class Mistake extends Error {
  /** Takes what `say` takes. */
  constructor(words, values) {
    super(words);
    this.words = typeof words === "function" ? words : message(words, values);
  }
}

export function explain(error) {
  if (error instanceof Mistake) return say(error.words);
  const cause = (code) => error.body[`error_${code}`] ?? error.message;
  // What a device did not confirm, it may yet have done.
  if (error.isWholeStory || (error.status === 400 && document.body.classList.contains("site"))) return say(cause);
  if (error.status === 400) return say("Not done: {cause}", { cause });
  if (error.status === 429) return say("Please wait a moment, then try again.");
  return say("The device did not answer. Please try again.");
}
