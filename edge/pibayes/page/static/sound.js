// The board's alarm, and the walk test's cues. A browser keeps a page silent until someone has touched it.

import { button, el } from "./dom.js";
import { say } from "./language.js";

const VOLUME = 0.5;
const BEEP_S = 0.22;
const TUNES = {
  urgent: { pitches_hz: [960, 720, 960, 720], every_s: 1.8 },
  lost: { pitches_hz: [440, 330], every_s: 20 },
  // Loud, for ten metres, and below the pitches that older ears lose first.
  count: { pitches_hz: [660], volume: 1 },
  go: { pitches_hz: [1320], beep_s: 0.9, volume: 1 },
  done: { pitches_hz: [784, 988, 1175, 1568], beep_s: 0.3, volume: 1 },
  failed: { pitches_hz: [622, 523, 440], beep_s: 0.6, volume: 1 },
};

const audio = new AudioContext();
let playing = { name: null, source: null };

// The browser loops it, since a hidden page's timers are slowed.
function play({ pitches_hz, beep_s = BEEP_S, every_s = beep_s * pitches_hz.length, volume = VOLUME }, loop) {
  const rate_hz = audio.sampleRate;
  const buffer = audio.createBuffer(1, every_s * rate_hz, rate_hz);
  const [samples, length] = [buffer.getChannelData(0), Math.floor(beep_s * rate_hz)];
  for (let i = 0; i < length * pitches_hz.length; i++) {
    const fade = Math.min(1, 8 * Math.sin((Math.PI * (i % length)) / length));
    samples[i] = volume * fade * Math.sin((2 * Math.PI * pitches_hz[Math.floor(i / length)] * i) / rate_hz);
  }
  const source = new AudioBufferSourceNode(audio, { buffer, loop });
  source.connect(audio.destination);
  source.start();
  return source;
}

/** "urgent", "lost", or null for quiet. */
export function sound(name) {
  if (name === playing.name) return;
  playing.source?.stop();
  playing = { name, source: name && play(TUNES[name], true) };
}

/** A muted page would save it up, and say "go" at the next touch. */
export const playOnce = (name) => audio.state === "running" && play(TUNES[name], false);

export const testSound = () => playing.name || play(TUNES.urgent, false);

/** The style sheet shows it only while the page is muted. */
export const unmuteButton = () =>
  button(el("span", {}, "⚠ ", say("Sound is off. Tap to turn it on.")), () => audio.resume(), "unmute");

const showMuting = () => document.body.classList.toggle("muted", audio.state !== "running");
audio.addEventListener("statechange", showMuting);
for (const type of ["click", "keydown"]) addEventListener(type, () => audio.resume(), true);
showMuting();
