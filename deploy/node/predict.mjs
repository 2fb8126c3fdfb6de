#!/usr/bin/env node
// `pibayes predict` without Python: JSON Lines rows in, one prediction a line out.

import { once } from "node:events";
import { createReadStream, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { getSystemErrorMap, parseArgs } from "node:util";

import { isObject, parseJson } from "./lib/json.mjs";
import { LANGUAGES, loadModel, ModelError } from "./pibayes.mjs";

const USAGE = "usage: node predict.mjs MODEL [FILE] [--language en|zh]";
const HELP = `${USAGE}

  MODEL       a model file, or a shipped model's name
  FILE        one JSON object a line (default: standard input)
  --language  of the reasons`;
const MAX_MODEL_BYTES = 64 * 2 ** 20;
const MAX_LINE_CHARACTERS = 2 ** 20;
const SHIPPED_FOLDER = fileURLToPath(new URL("../../models/pibayes_models", import.meta.url));

// Every control character but the tab and the line feed, and those that turn text round.
const CONTROLS = /[\0-\b\v-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

class BadInput extends Error {}

/** So that people's text cannot steer a terminal. JSON keeps its values. */
const showControls = (text) =>
  text.replace(CONTROLS, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);

function readArguments() {
  const options = { language: { type: "string" }, help: { type: "boolean", short: "h" } };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const { language = "en", help = false } = values;
    const [model, file = "-", ...extra] = positionals;
    if (!help && (model === undefined || extra.length)) {
      throw new Error("give one model, and one file at most");
    }
    if (!LANGUAGES.includes(language)) throw new Error("--language must be en or zh");
    return { model, file, language, help };
  } catch (error) {
    throw new BadInput(`${error.message}\n${USAGE}`);
  }
}

/** A failure to read or decode a file, in words for the user. Any other error is a bug. */
function unreadable(error, source, cure = "") {
  if (error.code === "ERR_ENCODING_INVALID_ENCODED_DATA") {
    return new BadInput(`${source}: this is not UTF-8 text. Save it as UTF-8.`);
  }
  if (!error.syscall) return error;
  const cause = getSystemErrorMap().get(error.errno)?.[1] ?? error.code;
  return new BadInput(`${source}: cannot open it (${cause})${cure}`);
}

async function openModel(name) {
  const files = existsSync(SHIPPED_FOLDER) ? readdirSync(SHIPPED_FOLDER).sort() : [];
  const shipped = files.filter((file) => file.endsWith(".json")).map((file) => file.slice(0, -5));
  const path = shipped.includes(name) ? join(SHIPPED_FOLDER, `${name}.json`) : name;
  try {
    const chunks = [];
    for await (const chunk of createReadStream(path, { end: MAX_MODEL_BYTES })) chunks.push(chunk);
    const content = Buffer.concat(chunks);
    if (content.length > MAX_MODEL_BYTES) {
      throw new ModelError(`a model file may be ${MAX_MODEL_BYTES / 2 ** 20} MB at most`);
    }
    return loadModel(new TextDecoder("utf-8", { fatal: true }).decode(content));
  } catch (error) {
    if (error instanceof ModelError) throw new BadInput(`${path}: ${error.message}`);
    const names = shipped.length ? `, or a shipped model's name: ${shipped.join(", ")}` : "";
    throw unreadable(error, path, `. Give the path of a model file${names}`);
  }
}

const isTooLong = (line) =>
  line.length >= MAX_LINE_CHARACTERS && [...line].length >= MAX_LINE_CHARACTERS;

/** The lines that each chunk completes. An endless line is handed on as soon as it is too long. */
async function* batchesOfLines(stream, source) {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let unfinished = "";
  let endedInReturn = false;
  try {
    for await (const chunk of stream) {
      const text = decoder.decode(chunk, { stream: true });
      const lines = text.slice(endedInReturn && text[0] === "\n" ? 1 : 0).split(/\r\n?|\n/);
      endedInReturn = text.endsWith("\r");
      lines[0] = unfinished + lines[0];
      unfinished = isTooLong(lines.at(-1)) ? "" : lines.pop();
      yield lines;
    }
    yield [unfinished + decoder.decode()];
  } catch (error) {
    throw unreadable(error, source);
  }
}

/** The row on a line, or null if it is blank. */
function readRow(line, source, number) {
  try {
    if (isTooLong(line)) {
      throw new SyntaxError(`it is longer than ${MAX_LINE_CHARACTERS.toLocaleString("en")} characters`);
    }
    if (!line.trim()) return null;
    const row = parseJson(line.trimEnd(), { allowNaN: true });
    if (!isObject(row)) throw new SyntaxError("it is not an object");
    return row;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new BadInput(
      `${source}, line ${number}: ${error.message}. ` +
        'Each line must be one JSON object, such as {"door": "open", "load": 3.5}',
    );
  }
}

async function main() {
  const { model: name, file, language, help } = readArguments();
  if (help) return console.log(HELP);
  const model = await openModel(name);
  const source = file === "-" ? "standard input" : file;
  const stream = file === "-" ? process.stdin : createReadStream(file);
  let number = 0;
  for await (const lines of batchesOfLines(stream, source)) {
    let answers = "";
    try {
      for (const line of lines) {
        const row = readRow(line, source, ++number);
        if (row) answers += `${JSON.stringify(model.predictOne(row).describe(language))}\n`;
      }
    } finally {
      // Once a chunk, since a program that pipes in one row at a time waits for each answer.
      if (!process.stdout.write(showControls(answers))) await once(process.stdout, "drain");
    }
  }
}

process.stdout.on("error", (error) => {
  if (error.code !== "EPIPE") throw error;
  process.exit(0); // The reader (`head`, say) has all it wants.
});

try {
  await main();
} catch (error) {
  if (!(error instanceof BadInput)) throw error;
  console.error(showControls(`pibayes: ${error.message}`));
  process.exitCode = 2;
}
