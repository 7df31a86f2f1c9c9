// Shows what breaks between the two releases in the address. Every sentence comes with the page: see compare_page.rs.
"use strict";

/** @typedef {{ version: string, kind: "real" | "emulated" }} Side */
/** @typedef {{ ways: (number | null)[], sentences: Record<string, string[]> }} Row */
/** @typedef {Row & { id: string, title: string, slug: string }} Scenario */

/** @type {{ sides: Side[], scenarios: Scenario[], undated: Row[] }} */
const { sides, scenarios, undated } = JSON.parse(document.getElementById("comparisons").textContent);
const form = /** @type {HTMLFormElement} */ (document.getElementById("sides"));
const [oldChoice, newChoice] = form.querySelectorAll("select");

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(side: Side) => string} */
const label = (side) => `${side.version} (${side.kind})`;

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** What stands between backticks is code. @type {(sentence: string) => (Node | string)[]} */
function withCode(sentence) {
  const pieces = sentence.split("`");
  if (pieces.length % 2 === 0) return [sentence];
  return pieces.map((piece, index) => (index % 2 ? element("code", "", piece) : piece));
}

/** Nothing if the two sides cannot be compared. @type {(row: Row, from: number, to: number) => string[] | undefined} */
const sentencesOf = (row, from, to) => row.sentences[`${row.ways[from]}-${row.ways[to]}`];

/** @type {(sentence: string, showing: Scenario[], to: Side) => HTMLElement} */
function causeCard(sentence, showing, to) {
  const links = showing.map((scenario) => {
    const link = element("a", "", scenario.title);
    link.href = `scenarios/${scenario.slug}.html#${form.dataset.table}-${to.version}`;
    return element("p", "", link, element("code", "id", scenario.id));
  });
  const title = showing.length === 1 ? `: ${showing[0].title}` : "";
  const details = element("details", "links", element("summary", "", counted(showing.length, "scenario") + title), ...links);
  return element("article", "card breaking", element("p", "", ...withCode(sentence)), details);
}

/** @param {number} from @param {number} to */
function show(from, to) {
  /** @type {Map<string, Scenario[]>} */
  const bySentence = new Map();
  let compared = 0;
  let breaking = 0;
  let onlyOld = 0;
  for (const scenario of scenarios) {
    const sentences = sentencesOf(scenario, from, to);
    onlyOld += Number(!sentences && sentencesOf(scenario, from, from) !== undefined);
    if (!sentences) continue;
    compared += 1;
    breaking += Number(sentences.length > 0);
    for (const sentence of sentences) bySentence.set(sentence, [...(bySentence.get(sentence) ?? []), scenario]);
  }
  const causes = [...bySentence].sort(([a, ofA], [b, ofB]) => ofB.length - ofA.length || (a < b ? -1 : 1));
  const gap = onlyOld ? ` ${onlyOld} more ran only on the old side.` : "";
  document.getElementById("summary").textContent =
    `From ${label(sides[from])} to ${label(sides[to])}: breaking drift in ${breaking} of ${counted(compared, "compared scenario")}.${gap}`;
  document.getElementById("causes").replaceChildren(...causes.map(([sentence, showing]) => causeCard(sentence, showing, sides[to])));

  const guesses = new Set(from === to ? [] : undated.flatMap((row) => sentencesOf(row, from, to) ?? []));
  document.querySelector("#undated ul").replaceChildren(...[...guesses].map((guess) => element("li", "", ...withCode(guess))));
  document.getElementById("undated").hidden = guesses.size === 0;
  document.getElementById("emulated").hidden = sides[from].kind === "real" && sides[to].kind === "real";

  const subjects = [from, to].map((side) => `${sides[side].kind === "real" ? "release" : "fake"}@${sides[side].version}`);
  const route = form.dataset.route === "account" ? " --route account" : "";
  document.getElementById("command").textContent = `agy-conform diff ${subjects.join(" ")}${route}`;
  for (const id of ["rerun", "command"]) document.getElementById(id).hidden = false;
}

/** The sides that `1.3.3` or `1.3.3-real` may mean, real ones first. @type {(name: string) => number[]} */
const named = (name) => [...sides.keys()].filter((side) => [sides[side].version, choiceValue(sides[side])].includes(name));

/** @type {(side: Side) => string} */
const choiceValue = (side) => `${side.version}-${side.kind}`;

function followAddress() {
  const asked = new URLSearchParams(location.search);
  const versions = [...new Set(sides.map((side) => side.version))];
  const newName = asked.get("new") ?? versions.at(-1);
  const news = named(newName);
  const oldName = asked.get("old") ?? versions[Math.max(0, versions.indexOf(sides[news[0]]?.version) - 1)];
  const olds = named(oldName);
  if (!olds.length || !news.length) {
    for (const part of document.querySelectorAll("#result > :not(#summary)")) part.hidden = true;
    document.getElementById("summary").textContent = `There is no record of ${olds.length ? newName : oldName} here.`;
    return;
  }
  // Like is compared with like where it can be, lest a mistake of the emulator pass for a change in agy.
  const pairs = olds.flatMap((from) => news.map((to) => [from, to]));
  const [from, to] = pairs.find(([from, to]) => sides[from].kind === sides[to].kind) ?? pairs[0];
  oldChoice.selectedIndex = from;
  newChoice.selectedIndex = to;
  document.getElementById("causes").hidden = false;
  show(from, to);
  for (const tab of document.querySelectorAll(".tabs a")) tab.search = location.search;
}

for (const choice of [oldChoice, newChoice]) {
  choice.append(...sides.map((side) => new Option(label(side), choiceValue(side))));
}
followAddress();
addEventListener("pageshow", followAddress);
addEventListener("popstate", followAddress);
form.addEventListener("change", () => {
  history.pushState(null, "", `?${new URLSearchParams(new FormData(form))}`);
  followAddress();
});
