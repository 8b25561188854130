// Lets the reviewer mark the right words and pick the right type. Places count code points, as the events do.

import { element, keyedButton, make } from "./page.js";
import { centreMark, showGuide, showWords } from "./question.js";

const TYPE_KEYS = "1234567890";
const WORDS = /[\p{L}\p{N}\p{M}]+|\s+|./gsu;
const LETTERS = /\s+|.\p{M}*/gsu;
const INSTRUCTIONS = {
  wrong_span: "Mark the right words: press the first, and then the last.",
  wrong_label: "Pick the right type.",
};

const length = (text) => [...text].length;

/** Opens the editor. The function that it returns gives the answer, and the correction if anything was changed. */
export function openEditor({ label, passage }, guide, answer) {
  const start = passage.start + length(passage.before);
  const found = { label, start, end: start + length(passage.entity) };
  const chosen = { ...found };
  let pieces = []; // {node, start, end, blank}
  let first = null; // the piece of a first press, which waits for its last

  const changes = () => ({ span: chosen.start !== found.start || chosen.end !== found.end, label: chosen.label !== label });

  function show() {
    for (const piece of pieces) piece.node.classList.toggle("chosen", chosen.start < piece.end && piece.start < chosen.end);
    for (const button of element("types").children) button.ariaPressed = button.value === chosen.label;
    const text = [...passage.before, ...passage.entity, ...passage.after];
    const words = text.slice(chosen.start - passage.start, chosen.end - passage.start).join("");
    const changed = changes().span || changes().label;
    element("save-text").textContent = changed ? `Save “${words}” as ${chosen.label}` : "Save as wrong, with no correction";
    showGuide(guide, chosen.label);
  }

  function choose(one, other) {
    Object.assign(chosen, { start: Math.min(one.start, other.start), end: Math.max(one.end, other.end) });
    show();
  }

  function layOut(byLetter) {
    element("by-letter").ariaPressed = byLetter;
    pieces = piecesOf(passage, byLetter ? LETTERS : WORDS);
    first = null;
    showWords(passage, ...pieces.map((piece) => piece.node));
    show();
  }

  function move(edge, direction) {
    const places = pieces.filter((piece) => !piece.blank).map((piece) => piece[edge]);
    const place = direction > 0 ? places.find((at) => at > chosen[edge]) : places.findLast((at) => at < chosen[edge]);
    const moved = { ...chosen, [edge]: place };
    if (moved.start < moved.end) Object.assign(chosen, moved);
    first = null;
    show();
  }

  // A mouse can drag over the words. A finger that drags is scrolling.
  const pieceOf = (event) => pieces.find((piece) => piece.node === event.target && !piece.blank);
  let pressed = null;
  Object.assign(element("words"), {
    onpointerdown: (event) => (pressed = pieceOf(event)),
    onpointerover(event) {
      if (!(event.pointerType === "mouse" && event.buttons === 1 && pressed && pieceOf(event))) return;
      first = null;
      choose(pressed, pieceOf(event));
    },
    onclick(event) {
      const piece = pieceOf(event);
      if (!piece) return;
      choose(first ?? piece, piece);
      first = first ? null : piece;
    },
  });
  for (const button of document.querySelectorAll("[data-move]")) {
    const [edge, direction] = button.dataset.move.split(" ");
    button.onclick = () => move(edge, Number(direction));
  }
  element("by-letter").onclick = () => {
    layOut(element("by-letter").ariaPressed !== "true");
    centreMark();
  };
  const typeButtons = guide.definitions.types.map(({ label: value, meaning: title }, index) => {
    const onclick = () => {
      chosen.label = value;
      show();
    };
    return keyedButton(TYPE_KEYS[index], { value, title, onclick }, value);
  });
  element("types").replaceChildren(...typeButtons);
  element("instruction").textContent = INSTRUCTIONS[answer];
  layOut(false);

  return () => {
    const { span, label } = changes();
    if (span === label) return { answer, correction: span ? chosen : null };
    return { answer: span ? "wrong_span" : "wrong_label", correction: chosen };
  };
}

/** Splits the passage where `pattern` does, and at the entity's own edges. */
function piecesOf(passage, pattern) {
  let place = passage.start;
  return [passage.before, passage.entity, passage.after]
    .flatMap((part) => part.match(pattern) ?? [])
    .map((text) => {
      const [start, blank] = [place, !text.trim()];
      place += length(text);
      return { node: make("span", { className: blank ? "" : "piece" }, text), start, end: place, blank };
    });
}
