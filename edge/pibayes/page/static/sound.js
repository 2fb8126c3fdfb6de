// The board's alarm. A browser keeps a page silent until someone has touched it.

import { button, el } from "./dom.js";
import { say } from "./language.js";

const VOLUME = 0.5;
const BEEP_S = 0.22;
const TUNES = {
  urgent: { pitches_hz: [960, 720, 960, 720], every_s: 1.8 },
  lost: { pitches_hz: [440, 330], every_s: 20 },
};

const audio = new AudioContext();
let playing = { name: null, source: null };

// The browser loops it, since a hidden page's timers are slowed.
function play({ pitches_hz, every_s }, loop) {
  const rate_hz = audio.sampleRate;
  const buffer = audio.createBuffer(1, every_s * rate_hz, rate_hz);
  const [samples, length] = [buffer.getChannelData(0), Math.floor(BEEP_S * rate_hz)];
  for (let i = 0; i < length * pitches_hz.length; i++) {
    const fade = Math.min(1, 8 * Math.sin((Math.PI * (i % length)) / length));
    samples[i] = VOLUME * fade * Math.sin((2 * Math.PI * pitches_hz[Math.floor(i / length)] * i) / rate_hz);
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

export const testSound = () => playing.name || play(TUNES.urgent, false);

/** The style sheet shows it only while the page is muted. */
export const unmuteButton = () =>
  button(el("span", {}, "⚠ ", say("Sound is off. Tap to turn it on.")), () => audio.resume(), "unmute");

const showMuting = () => document.body.classList.toggle("muted", audio.state !== "running");
audio.addEventListener("statechange", showMuting);
for (const type of ["click", "keydown"]) addEventListener(type, () => audio.resume(), true);
showMuting();
