// Shows an entity in its passage, with its values and concepts, and what its type means.

import { element, keyedButton, make } from "./page.js";

const FACT_KEYS = "567890";
const FACT_MARKS = { true: "✓", false: "✗ wrong", null: "? can't tell" };
const NEXT_MARK = { true: false, false: null, null: true };

/** Shows a case, and returns whether each of its facts is right. The reviewer's presses change that list. */
export function showCase({ label, passage, facts }, guide) {
  element("label").textContent = label;
  showWords(passage, passage.before, make("mark", { id: "entity" }, passage.entity), passage.after);
  centreMark();
  showGuide(guide, label);
  const marks = facts.map((fact) => (fact.value === null ? null : true)); // a bare code says nothing to most readers
  element("facts-help").hidden = !facts.length;
  element("fact-buttons").replaceChildren(...facts.map((fact, index) => factButton(fact, index, marks)));
  return marks;
}

export function showWords(passage, ...parts) {
  element("words").replaceChildren(passage.start ? "… " : "", ...parts, passage.goes_on ? " …" : "");
}

export function centreMark() {
  const box = element("passage");
  box.scrollTop = (box.querySelector("mark, .chosen")?.offsetTop ?? 0) - box.clientHeight / 2 + 16;
}

export function showGuide({ definitions, borrowed }, label) {
  const { meaning, span, excludes, examples = [] } = definitions.types.find((type) => type.label === label) ?? {};
  element("guide-label").textContent = label;
  element("meaning").textContent = meaning || "No definition came with this type. Follow your site's own guide.";
  fill("span-rule", "div", span ? [span] : []);
  fill("excludes", "div", excludes ? [excludes] : []);
  fill("examples", "div", examples.map(exampleItem));
  fill("rules", "details", definitions.rules.map((rule) => make("li", {}, rule)));
  element("borrowed").hidden = !borrowed;
}

function fill(id, wrapper, children) {
  element(id).replaceChildren(...children);
  element(id).closest(wrapper).hidden = !children.length;
}

function exampleItem(example) {
  const parts = example.split(/\[(.+?)\]/); // those in brackets have the odd places
  return make("li", {}, ...parts.map((part, index) => (index % 2 ? make("mark", {}, part) : part)));
}

function factButton({ name, value, code }, index, marks) {
  const mark = make("span", { className: "mark" });
  const title = make("small", {}, name);
  const button = keyedButton(FACT_KEYS[index], { title: code ?? "" }, make("span", {}, title, make("b", {}, value ?? code)), mark);
  const show = () => {
    mark.textContent = FACT_MARKS[marks[index]];
    button.dataset.right = marks[index];
  };
  button.onclick = () => {
    marks[index] = NEXT_MARK[marks[index]];
    show();
  };
  show();
  return button;
}
