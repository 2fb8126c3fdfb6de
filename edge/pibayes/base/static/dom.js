// Builds elements. Strings become text nodes, so nobody's text is ever read as markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

export const el = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (label, click, style = "") =>
  el("button", { type: "button", class: style, click }, label);

export const list = (lines) => el("ul", {}, lines.map((line) => el("li", {}, line)));

export const fill = (node, ...children) => node.replaceChildren(...present(children));

const drawnFrom = new WeakMap();

/** Redraws only when the data changed, so that polling takes no focus and repeats no speech. True if it did. */
export function redraw(node, data, draw) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(node) === key) return false;
  drawnFrom.set(node, key);
  fill(node, draw(data));
  return true;
}

/** Someone who is typing goes on in the same box. Never a button: it may now do something else. */
function counterpart(focused, now) {
  const input = now.querySelector(focused.type === "text" ? "input:not([type])" : "input");
  if (input?.type === "text") input.selectionStart = input.value.length;
  return input ?? Object.assign(now, { tabIndex: now.tabIndex });
}

const drawnItems = new WeakMap();

/** As `redraw`, item by item: one that has not changed keeps its element. True if any changed or moved. */
export function redrawEach(node, items, keyOf, draw) {
  const [before, now, focused] = [drawnItems.get(node) ?? new Map(), new Map(), document.activeElement];
  let [hasChanged, toFocus] = [false, null];
  for (const item of items) {
    const [key, data] = [keyOf(item), JSON.stringify(item)];
    const old = before.get(key);
    const child = old?.data === data ? old.child : draw(item);
    if (old?.child.contains(focused)) toFocus = child === old.child ? focused : counterpart(focused, child);
    now.set(key, { data, child });
  }
  for (const [key, { child }] of before) {
    if (now.get(key)?.child === child) continue;
    child.remove();
    hasChanged = true;
  }
  let next = node.firstChild;
  for (const { child } of now.values()) {
    if (child === next) next = next.nextSibling;
    else hasChanged = Boolean(node.insertBefore(child, next));
  }
  drawnItems.set(node, now);
  toFocus?.focus({ preventScroll: true });
  return hasChanged;
}

const SETTLE_MS = 700;
let restyles = 0;

/** What has just come under a finger takes no tap for a moment: that tap was meant for something else. */
export function settle(node) {
  // Chromium may animate from a style that it kept while a dialog was open, which leaves the node inert for good.
  const restyle = () => node.style.setProperty("--restyles", ++restyles);
  restyle();
  node.animate({ pointerEvents: ["none", "none"] }, SETTLE_MS).addEventListener("finish", restyle);
}

export const isSettling = (node) => node.getAnimations().length > 0;

/** For a list whose buttons move when it changes. */
export const redrawList = (node, data, draw) => redraw(node, data, draw) && settle(node);

/** Calls back once nobody has touched the page for `limitS()` seconds. Returns a way to restart. */
export function whenUntouched(limitS, callback) {
  let touchedMs = performance.now();
  const touch = () => (touchedMs = performance.now());
  for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, touch, true);
  setInterval(() => {
    if (performance.now() - touchedMs < limitS() * 1000) return;
    touch();
    callback();
  }, 1000);
  return touch;
}
