// Whatever comes from a note is set as textContent. The page's policy makes the browser refuse anything else.

const IDLE_MILLISECONDS = 2000;

const element = (id) => document.getElementById(id);
const answerButtons = [...document.querySelectorAll("[data-answer]")];
const percent = (share) => `${(100 * share).toFixed(1)}%`;

const done = []; // {shown, answer, judged}, oldest first; a skip has only `shown`
const skipped = new Set();
let shown = null;
let busy = false;

async function post(path, body) {
  // A page opened as user:password@host can't fetch relative addresses, which would inherit the credentials.
  const address = new URL(`api/${path}`, location.origin + location.pathname);
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address, request).catch(() => {
    throw new Error("The review service does not answer. Try again in a moment.");
  });
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(reply.detail ?? `The review service answered ${response.status}.`);
  return reply;
}

// One action at a time, and none is queued: a second key press must not answer an entity that nobody has seen.
async function act(action) {
  if (busy) return;
  busy = true;
  element("question").ariaBusy = "true";
  try {
    await action();
    element("problem").hidden = true;
  } catch (error) {
    element("problem").textContent = error.message;
    element("problem").hidden = false;
  }
  showCase();
  showLastAnswer();
  element("question").ariaBusy = "false";
  busy = false;
}

async function advance() {
  shown = null;
  const [reviewer, feed, bundle] = ["reviewer", "feed", "bundle"].map((id) => element(id).value);
  const next = await post("next", { reviewer, feed, bundle, skipped: [...skipped] });
  shown = next.case;
  if (next.login) Object.assign(element("reviewer"), { value: next.login, disabled: true });
  offer(element("feed"), next.feeds);
  offer(element("bundle"), next.bundles);
  element("status").textContent = `${next.waiting.toLocaleString("en")} waiting`;
  element("empty").textContent = next.waiting
    ? "The rest were skipped, or are with other reviewers. Reload to see the skipped ones again."
    : "Nothing to review. Entities appear here as the workers sample them.";
  showShare("strong", next.figures?.precision.strong);
  showShare("weak", next.figures?.precision.weak);
  showShare("lost", next.figures?.lost);
}

async function answer(button) {
  const given = { entity_id: shown.id, reviewer: element("reviewer").value, answer: button.dataset.answer };
  done.push({ shown, answer: button.querySelector("b").textContent, judged: await post("answer", given) });
  await advance();
}

async function skip() {
  skipped.add(shown.id);
  done.push({ shown });
  await advance();
}

async function undo() {
  const last = done.at(-1);
  if (last.answer) await post("undo", { entity_id: last.shown.id });
  skipped.delete(done.pop().shown.id);
  await advance();
  shown = last.shown;
}

function offer(select, values) {
  const offered = new Set([...select.options].map((option) => option.value));
  select.append(...values.filter((value) => !offered.has(value)).map((value) => new Option(value, value)));
}

function showCase() {
  for (const button of [...answerButtons, element("skip")]) button.disabled = !shown;
  element("undo").disabled = !done.length;
  element("prompt").hidden = element("passage").hidden = !shown;
  element("empty").hidden = Boolean(shown);
  if (!shown) return;
  element("label").textContent = shown.label;
  ["before", "entity", "after"].forEach((id, index) => (element(id).textContent = shown.passage[index]));
  const passage = element("passage");
  passage.scrollTop = element("entity").offsetTop - passage.clientHeight / 2;
}

function showLastAnswer() {
  const last = done.findLast((step) => step.answer);
  element("reveal").hidden = !last;
  element("no-reveal").hidden = Boolean(last);
  if (!last) return;
  const { verdict, probability, reasons } = last.judged;
  element("last-entity").textContent = last.shown.passage[1];
  element("last-label").textContent = last.shown.label;
  element("last-answer").textContent = last.answer;
  Object.assign(element("verdict"), { textContent: verdict, className: verdict });
  element("probability").textContent = `The filter gave it a ${percent(probability)} chance of being right.`;
  const items = reasons.map((reason) => Object.assign(document.createElement("li"), { textContent: reason }));
  element("reasons").replaceChildren(...items);
}

function showShare(id, share) {
  const texts = share ? [percent(share.value), `${percent(share.low)} to ${percent(share.high)}`, share.reviews] : [];
  element(id).querySelectorAll("td").forEach((cell, index) => (cell.textContent = texts[index] ?? "–"));
}

for (const button of answerButtons) button.onclick = () => act(() => answer(button));
element("skip").onclick = () => act(skip);
element("undo").onclick = () => act(undo);
element("reviewer").value = localStorage.getItem("reviewer") ?? "";
element("reviewer").oninput = (event) => localStorage.setItem("reviewer", event.target.value);
for (const select of document.querySelectorAll("select")) select.onchange = () => act(advance);

document.onkeydown = (event) => {
  if (event.target.matches("input")) {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
  } else if (!(event.repeat || event.ctrlKey || event.metaKey || event.altKey)) {
    const button = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
    if (button) event.preventDefault();
    button?.click();
  }
};

setInterval(() => shown || document.hidden || act(advance), IDLE_MILLISECONDS);
act(advance);
