// Shows the audited figures of the chosen bundle and feed.

import { count, element, make, percent, post } from "./page.js";

const OVERALL_NAMES = {
  strong: "Precision, strong",
  weak: "Precision, weak",
  lost: "Right, but set aside",
  attribute: "Precision, values",
  concept: "Precision, concepts",
};

let asked = 0;

export const chosenSample = () => ({ bundle: element("bundle").value, feed: element("feed").value });

/** Fetches and shows the figures. It returns the name that the reviewer logged in with, if there is one. */
export async function refreshFigures() {
  const turn = ++asked;
  try {
    const reply = await post("figures", { ...chosenSample(), margin: Number(element("margin").value) });
    if (turn === asked) show(reply); // a slow reply must not replace a newer one
    element("figures").classList.remove("stale");
    return reply.login;
  } catch {
    element("figures").classList.add("stale");
  }
}

function show({ bundle, bundles, feeds, progress }) {
  offer(element("bundle"), bundles);
  offer(element("feed"), feeds);
  const { sampled, answered, since, answers_needed: needed } = progress;
  const day = new Date(1000 * since).toLocaleDateString("en", { dateStyle: "medium" });
  element("scope").textContent = sampled
    ? `Bundle ${bundle}: ${count(answered)} answered, of ${count(sampled)} sampled since ${day}. ` +
      `Updated at ${new Date().toLocaleTimeString("en")}.`
    : "Nothing has been sampled yet.";
  const goal = `the precision of strong entities within ${element("margin").selectedOptions[0].text}`;
  const tooFew = needed > sampled - answered ? " That is more than are waiting now." : "";
  element("outlook").hidden = needed === null;
  element("outlook").textContent = needed
    ? `About ${count(needed)} more answers would give ${goal}.${tooFew}`
    : `There are enough answers to give ${goal}.`;
  const overall = progress.overall.map((row) => ({ ...row, name: OVERALL_NAMES[row.name] }));
  const tables = [
    ["Overall", "Share", overall],
    ["Strong, by type", "Precision", progress.types],
    ["Values", "Precision", progress.attributes],
    ["Concepts", "Precision", progress.concepts],
  ];
  element("tables").replaceChildren(...tables.filter(([, , rows]) => rows.length).map((each) => table(...each)));
}

function table(title, figure, rows) {
  const heads = [title, figure, "95% interval", "Reviews", "More needed"].map((text) => make("th", { scope: "col" }, text));
  return make("table", {}, make("thead", {}, make("tr", {}, ...heads)), make("tbody", {}, ...rows.map(tableRow)));
}

function tableRow({ name, share, needed }) {
  const figure = share ? [percent(share.value), `${percent(share.low)} to ${percent(share.high)}`] : ["–", "–"];
  const cells = [...figure, count(share?.reviews ?? 0), count(needed)].map((text) => make("td", {}, text));
  return make("tr", {}, make("th", { scope: "row" }, name), ...cells);
}

function offer(select, values) {
  const offered = new Set([...select.options].map((option) => option.value));
  select.append(...values.filter((value) => !offered.has(value)).map((value) => new Option(value, value)));
}
