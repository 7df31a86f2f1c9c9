// Filters the matrix. The filters live in the address, so that a view can be shared. The page is whole without this.
"use strict";

const form = /** @type {HTMLFormElement} */ (document.getElementById("filters"));
const search = /** @type {HTMLInputElement} */ (form.elements.namedItem("q"));

/** @type {(text: string) => string} */
const plain = (text) => text.toLowerCase().replace(/exit\s+(?=\d)/g, "exit:");

const groups = Array.from(document.querySelectorAll("#matrix tbody"), (body) => ({
  body,
  rows: Array.from(body.querySelectorAll("tr:not(.area)"), (row) => {
    const cells = Array.from(row.querySelectorAll(".cell"), (cell) => cell.title.split("\n")[0]);
    return { row, text: plain([row.cells[0].textContent, ...cells].join(" ")) };
  }),
}));
const total = groups.reduce((sum, group) => sum + group.rows.length, 0);

function filter() {
  const chosen = new FormData(form);
  const words = plain(search.value).split(/\s+/);
  const area = chosen.get("area");
  const flags = ["changed", "silent"].filter((flag) => chosen.has(flag));
  let shown = 0;
  for (const { body, rows } of groups) {
    const before = shown;
    for (const { row, text } of rows) {
      const matches =
        (!area || area === body.dataset.area) &&
        flags.every((flag) => flag in row.dataset) &&
        // Most scenarios pass --print-timeout, so flags count only for a word that is written as one.
        words.every((word) => text.includes(word) || (word.startsWith("-") && row.dataset.flags.includes(word)));
      row.hidden = !matches;
      shown += Number(matches);
    }
    body.hidden = shown === before;
  }
  document.getElementById("count").textContent = `${shown} of ${total}`;
  document.getElementById("nothing").hidden = shown > 0;

  const query = new URLSearchParams([...chosen].filter(([, value]) => value)).toString();
  for (const tab of document.querySelectorAll(".tabs a")) tab.search = query;
  return query;
}

function update() {
  const address = new URL(location.href);
  address.search = filter();
  history.replaceState(null, "", address);
}

const asked = new URLSearchParams(location.search);
search.value = asked.get("q") ?? "";
for (const choice of form.querySelectorAll("[type=checkbox], [type=radio]")) {
  if (asked.get(choice.name) === choice.value) choice.checked = true;
}
filter();

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
// The event comes before the fields are cleared.
form.addEventListener("reset", () => setTimeout(() => (update(), search.focus())));
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.focus();
  }
});
