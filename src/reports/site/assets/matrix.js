// Filters the matrix, and finds changes. The filters live in the address, so that a view can be shared and Back
// returns to the one before. The page is whole without this.
"use strict";

/** @typedef {{ element: HTMLElement, text: string, first: number, last: number }} Cell */
/** @typedef {{ words: string[], release: number | undefined, area: string, changed: boolean, silent: boolean }} Query */

const MOST_CHANGES = 4;
const RELEASE = /^\d+\.\d+\.\d+$/;

const form = /** @type {HTMLFormElement} */ (document.getElementById("filters"));
const search = /** @type {HTMLInputElement} */ (form.elements.namedItem("q"));
const moreChanges = /** @type {HTMLButtonElement} */ (document.getElementById("more-changes"));

/** @type {(text: string) => string} */
const plain = (text) => text.toLowerCase().replace(/exit\s+(?=\d)/g, "exit:");

/** A number that sorts as the release does. @type {(release: string) => number} */
const rank = (release) => release.split(".").reduce((sum, part) => sum * 10000 + parseInt(part), 0);

const groups = Array.from(document.querySelectorAll("#matrix tbody"), (body) => ({
  body,
  rows: Array.from(body.querySelectorAll("tr:not(.area)"), (row) => ({
    row,
    name: plain(row.cells[0].textContent),
    flags: plain(row.dataset.flags),
    fields: plain(row.dataset.fields),
    /** @type {Cell[]} */
    cells: Array.from(row.querySelectorAll(".cell"), (element) => ({
      element,
      text: plain(element.title.split("\n")[0]),
      first: rank(element.dataset.first),
      last: rank(element.dataset.last),
    })),
  })),
}));
const total = groups.reduce((sum, group) => sum + group.rows.length, 0);
const changes = Array.from(document.querySelectorAll("#changes li"), (item) => ({
  item,
  text: plain(item.querySelector(".said").textContent),
  release: rank(item.dataset.release),
}));

/** @returns {Query} */
function readQuery() {
  const chosen = new FormData(form);
  const typed = plain(search.value).split(/\s+/).filter(Boolean);
  const release = typed.find((word) => RELEASE.test(word));
  return {
    words: typed.filter((word) => word !== release),
    release: release && rank(release),
    area: String(chosen.get("area")),
    changed: chosen.has("changed"),
    silent: chosen.has("silent"),
  };
}

/** @type {(row: (typeof groups)[0]["rows"][0], query: Query) => boolean} */
function rowMatches({ name, flags, fields, cells }, { words, release, changed, silent }) {
  /** @type {(cell: Cell) => boolean} */
  const holdsRelease = (cell) => !release || (cell.first <= release && release <= cell.last);
  for (const cell of cells) cell.element.classList.toggle("elsewhere", !holdsRelease(cell));
  const asked = cells.filter(holdsRelease);
  // Most scenarios pass --print-timeout, so flags count only in a search that names one.
  const terms = words.some((word) => word.startsWith("-")) ? flags : "";
  const text = [name, terms, ...asked.map((cell) => cell.text)].join(" ");
  return (
    (!release || asked.some((cell) => !cell.element.matches(".not-run"))) &&
    (!silent || asked.some((cell) => cell.element.matches(".silent"))) &&
    (!changed || asked.some((cell) => "changed" in cell.element.dataset && (!release || cell.first === release))) &&
    words.every((word) => text.includes(word) || (word.includes("_") && fields.includes(word)))
  );
}

/** @param {Query} query @param {number} most */
function showChanges({ words, release, silent }, most) {
  const isAsked = !silent && (words.length > 0 || release !== undefined);
  let found = 0;
  for (const change of changes) {
    const matches =
      isAsked && (!release || change.release === release) && words.every((word) => change.text.includes(word));
    found += Number(matches);
    change.item.hidden = !matches || found > most;
  }
  document.getElementById("changes").hidden = found === 0;
  moreChanges.hidden = found <= most;
  moreChanges.textContent = `${found - most} more`;
}

function filter() {
  const query = readQuery();
  let shown = 0;
  for (const { body, rows } of groups) {
    const before = shown;
    for (const row of rows) {
      row.row.hidden = !rowMatches(row, query) || (query.area !== "" && query.area !== body.dataset.area);
      shown += Number(!row.row.hidden);
    }
    body.hidden = shown === before;
  }
  showChanges(query, MOST_CHANGES);
  document.body.classList.toggle("searching", search.value.trim() !== "");
  document.getElementById("count").textContent = `${shown} of ${total}`;
  document.getElementById("nothing").hidden = shown > 0;
  for (const tab of document.querySelectorAll(".tabs a")) tab.search = location.search;
}

function followAddress() {
  const asked = new URLSearchParams(location.search);
  search.value = asked.get("q") ?? "";
  for (const choice of form.querySelectorAll("[type=checkbox], [type=radio]")) {
    choice.checked = (asked.get(choice.name) ?? "") === choice.value;
  }
  isTyping = false;
  filter();
}

/** One search is one step of the history, however many letters it has. */
let isTyping = false;

/** @param {boolean} isByTyping */
function changeAddress(isByTyping) {
  const address = new URL(location.href);
  address.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)).toString();
  if (isByTyping && isTyping) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  isTyping = isByTyping;
  filter();
}

followAddress();
addEventListener("pageshow", followAddress);
addEventListener("popstate", followAddress);
form.addEventListener("input", (event) => changeAddress(event.target === search));
search.addEventListener("change", () => (isTyping = false));
form.addEventListener("submit", (event) => event.preventDefault());
// The event comes before the fields are cleared.
form.addEventListener("reset", () =>
  setTimeout(() => {
    changeAddress(false);
    search.focus();
  }),
);
moreChanges.addEventListener("click", () => showChanges(readQuery(), Infinity));
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.focus();
  }
});
