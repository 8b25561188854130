// Shows an entity in its passage, with its values and concepts, and what its type means.

import { element, keyedButton, make } from "./page.js";

const FACT_KEYS = "567890";
const FACT_MARKS = { true: "✓", false: "✗ wrong", null: "? can't tell" };
const NEXT_MARK = { true: false, false: null, null: true };

/** Says whether each of a case's facts counts as right until it is pressed. A bare code says nothing to most readers. */
export const firstMarks = ({ facts }) => facts.map((fact) => (fact.value === null ? null : true));

/** Shows a case. The reviewer's presses change `marks`. */
export function showCase({ label, passage, facts }, guide, marks) {
  element("label").textContent = label;
  showWords(passage, passage.before, make("mark", { id: "entity" }, passage.entity), passage.after);
  showGuide(guide, label);
  element("facts-help").hidden = !facts.length;
  element("fact-buttons").replaceChildren(...facts.map((fact, index) => factButton(fact, index, marks)));
}

export function showWords(passage, ...parts) {
  element("words").replaceChildren(passage.start ? "… " : "", ...parts, passage.goes_on ? " …" : "");
}

/** Scrolls the passage to its entity. Call it last, as whatever is shown or hidden changes the passage's height. */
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
  const others = definitions.types.map((type) => type.label).filter((other) => other !== label);
  fill("other-types", "div", others.length ? [others.join(", ")] : []);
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
