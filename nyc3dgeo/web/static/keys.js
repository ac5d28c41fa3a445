// One table of actions serves the keys, the buttons and the help.

import { $, el } from "./page.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// Any other key that is held down acts once, or it would finish or delete one thing after another.
const REPEATING = /^(Arrows|Page\w+|[QENP[\]+=.,-])$/;

export const button = (action) => document.querySelector(`[data-action="${action}"]`);

/** Each action is [keys, title, run]. A key's `run` is given its arrow's direction, and Shift. */
export function bind(own) {
  const actions = { ...own, help: [["?"], "These keys", () => $("help").showModal()] };
  const byKey = new Map();
  for (const [name, [keys, title, run]] of Object.entries(actions)) {
    for (const key of keys) byKey.set(key, run);
    button(name)?.addEventListener("click", () => run({}));
    button(name)?.setAttribute("title", keys.length ? `${title} (${keys[0]})` : title);
    const shown = keys.length > 3 ? [`${keys[0]} to ${keys.at(-1)}`] : keys;
    const caps = el("span", {}, shown.map((key) => el("kbd", {}, key)));
    if (keys.length) $("help").lastChild.append(el("p", {}, el("span", {}, title), caps));
  }
  addEventListener("keydown", (event) => {
    const { target, key, shiftKey } = event;
    if (target.matches("select, input:not([type=checkbox])")) {
      if (key === "Escape" || key === "Enter") target.blur();
      return;
    }
    const isNative = [" ", "Enter"].includes(key) && target.matches("button, a, input");
    const run = byKey.get(nameOf(event, true)) ?? byKey.get(nameOf(event, false));
    if (!run || isNative || $("help").open) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.test(nameOf(event, false))) run({ key, isShifted: shiftKey, direction: ARROWS[key] });
  });
  // After a click the keys go back to the page, or Space would press that button again.
  addEventListener("click", ({ target, detail }) => {
    if (detail) target.closest("button, [type=checkbox]")?.blur();
  });
  addEventListener("change", ({ target }) => {
    if (target.matches("select:hover")) target.blur();
  });
}

function nameOf({ key, ctrlKey, metaKey, altKey, shiftKey }, withShift) {
  const name = key in ARROWS ? "Arrows" : key === " " ? "Space" : key[0].toUpperCase() + key.slice(1);
  const isCommand = (ctrlKey || metaKey) && !altKey; // AltGr is both, and types [ and ]
  const isAlt = altKey && /^\w+$/.test(name);
  return [isCommand && "Ctrl", isAlt && "Alt", withShift && shiftKey && "Shift", name]
    .filter(Boolean)
    .join("+");
}

/** Zooming, for the stage that `current` gives. */
export const zoomActions = (current, fit) => ({
  zoomIn: [["+", "="], "Zoom in", () => current().zoom(1.4)],
  zoomOut: [["-"], "Zoom out", () => current().zoom(1 / 1.4)],
  fit: [["0"], "Show everything", fit],
});
