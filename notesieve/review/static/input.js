// Keys press the buttons that name them, and no press counts twice.

import { element } from "./page.js";

const PAIR_MILLISECONDS = 600;
const PAIR_PIXELS = 24;

let lastAction = null; // the last click, if it was on one of the buttons that answer

export function listenToInput() {
  document.addEventListener("keydown", pressByKey);
  element("desk").addEventListener("click", guardClick, { capture: true });
}

function pressByKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const key = event.key.toLowerCase();
  if (key === "enter" && event.target.matches("button, summary")) return; // it presses what has the focus
  const name = event.shiftKey && key.startsWith("arrow") ? `shift+${key}` : key;
  const named = document.querySelectorAll(`[data-key="${CSS.escape(name)}"]`);
  const button = [...named].find((each) => !each.closest("[hidden]"));
  if (!button) return;
  event.preventDefault();
  if (element("passage").getBoundingClientRect().bottom < 0) scrollTo(0, 0); // it can't be judged from down here
  else if (!event.repeat || button.dataset.move) button.click();
}

function guardClick(event) {
  const button = event.target.closest("button");
  if (!button) return;
  const isAction = Boolean(button.closest("#actions"));
  if (isSecondOfPair(event, button)) event.stopPropagation();
  else lastAction = isAction && event.detail ? { button, x: event.clientX, y: event.clientY, time: Date.now() } : null;
  // A button that kept the focus would be pressed again by Space or Enter.
  if (isAction || event.detail) element("desk").focus({ preventScroll: true });
}

/** It would land on the next entity's button, or on one of the editor's. Only a mouse's clicks are counted for us. */
function isSecondOfPair(event, button) {
  if (!lastAction || !event.detail) return false;
  const isNear = Math.hypot(event.clientX - lastAction.x, event.clientY - lastAction.y) < PAIR_PIXELS;
  return event.detail > 1 || (isNear && button !== lastAction.button && Date.now() - lastAction.time < PAIR_MILLISECONDS);
}
