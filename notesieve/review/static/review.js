// The reviewer's round: an entity is dealt, answered or skipped, and perhaps undone.

import { openEditor } from "./editor.js";
import { chosenSample, refreshFigures } from "./figures.js";
import { listenToInput } from "./input.js";
import { count, element, make, pause, percent, post, tell } from "./page.js";
import { centreMark, firstMarks, showCase } from "./question.js";
import { seat, standingOf, write } from "./seat.js";

const GLANCE_MILLISECONDS = 500; // a press that comes sooner after a new entity was meant for the last one
const HOLD_MILLISECONDS = 2000;
const FIGURES_MILLISECONDS = 10_000;
const LOST = {
  answered: "Another reviewer answered that one first, and their answer stands.",
  taken: "That one went to another reviewer.",
  gone: "That one is no longer in the sample.",
};

const done = []; // {shown, saved}, oldest first; a skip has only `shown`
const skipped = new Set();
let shown = null;
let guide = null;
let marks = []; // whether each of the shown entity's facts is right
let edited = null; // while the editor is open, this gives its answer
let busy = false;
let checking = Promise.resolve();
let isCutOff = false;

// One action at a time, and none is queued: a second press must not answer an entity that nobody has seen.
async function act(action) {
  if (busy) return;
  busy = true;
  element("desk").ariaBusy = "true";
  await checking; // else it could renew the hold on an entity that the action has left
  try {
    await action();
  } catch (error) {
    isCutOff = true;
    tell(error.message);
  }
  showDesk();
  if (shown) await pause(GLANCE_MILLISECONDS);
  element("desk").ariaBusy = "false";
  busy = false;
}

async function advance(wanted = "") {
  const former = shown;
  shown = null;
  const next = await post("deal", { ...seat, ...chosenSample(), skipped: [...skipped], wanted });
  ({ case: shown, guide } = next);
  element("waiting").textContent = `${count(next.waiting)} waiting`;
  element("empty").textContent = next.waiting
    ? "The rest were skipped, or are with other reviewers. Reload to see the skipped ones again."
    : "Nothing to review. Entities appear here as the workers sample them.";
  if (!shown) return;
  marks = firstMarks(shown);
  closeEditor();
  if (former && element("desk").getBoundingClientRect().top < 0) scrollTo(0, 0);
}

async function answer(given) {
  const reply = await write("answer", shown.id, given);
  if (reply.standing === "open") tell(reply.refusal ?? "Your answer was not saved. Please give it again.");
  else await moveOn(reply);
}

/** Leaves an entity that can no longer be answered here, and says why unless that is plain. */
async function moveOn(reply) {
  if (reply.standing === "saved") {
    done.push({ shown, saved: reply });
    tell(reply.wasSlow ? "Confirmed: your answer was saved." : "", "good");
  } else {
    tell(LOST[reply.standing]);
  }
  refreshFigures();
  await advance();
}

async function skip() {
  tell();
  skipped.add(shown.id);
  done.push({ shown });
  await advance();
}

async function undo() {
  const { id } = done.at(-1).shown;
  const reply = done.at(-1).saved ? await write("undo", id) : await standingOf(id);
  if (reply.standing === "saved") return tell("Your answer was not undone. Please try again.");
  const lost = reply.standing === "answered" ? "Another reviewer has answered that one since, and their answer stands." : LOST[reply.standing];
  if (lost) tell(lost);
  else tell(reply.wasSlow ? "Confirmed: your answer was undone." : "", "good");
  done.pop();
  skipped.delete(id);
  refreshFigures();
  await advance(lost ? shown?.id : id);
}

/** Renews the hold on the shown entity, or looks for one to show. */
async function check() {
  if (busy || !seat.reviewer) return;
  if (!shown) return document.hidden || act(() => advance().then(backInTouch));
  await checking;
  const { id } = shown ?? {};
  const asking = busy || !id ? null : standingOf(id).catch(() => null);
  checking = asking;
  const reply = await asking;
  if (!reply || busy) return;
  backInTouch();
  if (!["open", "saving"].includes(reply.standing)) act(() => moveOn({ ...reply, wasSlow: true }));
}

function backInTouch() {
  if (isCutOff) tell();
  isCutOff = false;
}

function edit(answer) {
  if (busy) return;
  edited = openEditor(shown, guide, answer);
  showDesk();
  centreMark();
}

function closeEditor() {
  edited = null;
  showCase(shown, guide, marks);
  showDesk();
  centreMark();
}

function showDesk() {
  const editing = Boolean(shown && edited);
  for (const id of ["case", "guide"]) element(id).hidden = !shown;
  for (const id of ["prompt", "facts", "answers"]) element(id).hidden = editing;
  for (const id of ["instruction", "editor", "decision"]) element(id).hidden = !editing;
  element("empty").hidden = Boolean(shown);
  element("passage").classList.toggle("editing", editing);
  for (const button of document.querySelectorAll("[data-answer], #skip")) button.disabled = !shown;
  element("undo").disabled = !done.length;
  showLastAnswer(done.findLast((step) => step.saved));
}

function showLastAnswer(last) {
  element("reveal").hidden = !last;
  element("no-reveal").hidden = Boolean(last);
  if (!last) return;
  const { given, verdict, probability, reasons } = last.saved;
  const wrongFacts = given.facts.filter((fact) => fact.right === false).map((fact) => fact.name);
  const said = document.querySelector(`[data-answer="${given.answer}"] b`).textContent;
  const remark = given.correction ? ", corrected" : wrongFacts.length ? `, but not its ${wrongFacts.join(" or ")}` : "";
  element("last-entity").textContent = last.shown.passage.entity;
  element("last-label").textContent = last.shown.label;
  element("last-answer").textContent = said + remark;
  Object.assign(element("verdict"), { textContent: verdict, className: verdict });
  element("probability").textContent = `The computer put its chance of being right at ${percent(probability)}.`;
  element("reasons").replaceChildren(...reasons.map((reason) => make("li", {}, reason)));
}

/** Starts a reviewer's round, or with no name asks for one. */
function seatReviewer(name) {
  if (name && name !== element("reviewer").textContent) done.length = 0; // those were the last reviewer's to undo
  seat.reviewer = name;
  element("welcome").hidden = Boolean(name);
  element("desk").hidden = element("reviewer").hidden = !name;
  if (!name) return element("name").select();
  element("reviewer").textContent = name;
  element("desk").focus({ preventScroll: true });
  act(() => advance(shown?.id));
}

const ANSWERS = {
  right: () => act(() => answer({ answer: "right", facts: marks })),
  wrong_span: () => edit("wrong_span"),
  wrong_label: () => edit("wrong_label"),
  not_an_entity: () => act(() => answer({ answer: "not_an_entity" })),
};
for (const button of document.querySelectorAll("[data-answer]")) button.onclick = ANSWERS[button.dataset.answer];
element("save").onclick = () => act(() => answer(edited()));
element("cancel").onclick = () => busy || closeEditor();
element("skip").onclick = () => act(skip);
element("undo").onclick = () => act(undo);
element("reviewer").onclick = () => busy || seatReviewer("");
element("notice").onclick = () => busy || tell();
element("welcome").onsubmit = (event) => {
  event.preventDefault();
  localStorage.setItem("reviewer", element("name").value.trim());
  seatReviewer(element("name").value.trim());
};
element("margin").onchange = refreshFigures;
element("bundle").onchange = element("feed").onchange = () => {
  refreshFigures();
  if (seat.reviewer) act(() => advance(shown?.id));
};

listenToInput();
setInterval(check, HOLD_MILLISECONDS);
setInterval(() => document.hidden || refreshFigures(), FIGURES_MILLISECONDS);
document.onvisibilitychange = check;

const login = await refreshFigures();
element("reviewer").disabled = Boolean(login);
element("name").value = localStorage.getItem("reviewer") ?? "";
seatReviewer(login || element("name").value);
