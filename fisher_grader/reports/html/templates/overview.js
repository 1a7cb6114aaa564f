// Sorts and searches the table, and narrows it to the students behind a bar or a mistake.
"use strict";

const body = document.querySelector("#everyone tbody");
const rows = [...body.rows];
const find = document.querySelector("#find");
const chosen = document.querySelector("#chosen");
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
let group = null;

function narrow() {
  const words = plain(find.value).split(/\s+/);
  rows.forEach((row, number) => {
    const text = plain(row.textContent);
    row.hidden = (group && !group.has(String(number))) || !words.every((word) => text.includes(word));
  });
  chosen.hidden = !group;
  const shown = rows.filter((row) => !row.hidden).length;
  document.querySelector("#count").textContent = shown < rows.length ? `${shown} of ${rows.length}` : "";
}

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const key = (row) => Number(row.cells[heading.cellIndex].dataset.order);
  body.append(...[...rows].sort((a, b) => sign * (key(a) - key(b))));
}

document.addEventListener("click", ({ target }) => {
  const link = target.closest("[data-rows]");
  if (target.closest("th button")) sortBy(target.closest("th"));
  if (link) {
    chosen.firstChild.textContent = link.title;
    find.value = "";
  }
  if (link || target.closest("#chosen")) {
    group = link && new Set(link.dataset.rows.split(" "));
    narrow();
  }
});
find.addEventListener("input", narrow);
