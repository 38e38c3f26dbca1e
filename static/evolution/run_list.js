// Polls the rows of unfinished runs, and keeps the selection of runs to compare.
import { createElement, tryFetch } from "./dom.js";
import "./query_form.js";

const REFRESH_INTERVAL_MS = 1500;
const SELECTION_KEY = "run-selection";
const FILTER_PARAMETERS = ["q", "preset", "status"];

const form = document.querySelector("[data-rows-url]");
if (form) {
  attachSelectionHandlers();
  setTimeout(refreshRows, REFRESH_INTERVAL_MS);
}

async function refreshRows() {
  const rows = [...form.querySelectorAll("[data-unfinished]")];
  if (rows.length === 0) return;
  const query = new URLSearchParams(rows.map((row) => ["run", row.dataset.run]));
  const html = document.hidden ? null : await tryFetch(`${form.dataset.rowsUrl}?${query}`, (response) => response.text());
  if (html !== null) {
    const fragment = Object.assign(createElement("template"), { innerHTML: html }).content;
    for (const row of rows) updateRow(row, fragment.querySelector(`[data-run="${row.dataset.run}"]`));
  }
  setTimeout(refreshRows, REFRESH_INTERVAL_MS);
}

/** Leaves the checkbox and the link in place, so that they keep the focus. */
function updateRow(row, newRow) {
  if (!newRow) return row.remove();
  const cells = newRow.querySelectorAll("[data-refreshed]");
  row.querySelectorAll("[data-refreshed]").forEach((cell, index) => cell.replaceWith(cells[index]));
  row.toggleAttribute("data-unfinished", newRow.hasAttribute("data-unfinished"));
}

/** Keeps the selection across the pages of one filter. Runs that a filter hides are deselected. */
function attachSelectionHandlers() {
  const checkboxes = [...form.querySelectorAll("[name=run]")];
  const [selectAll, compareButton, clearButton, offPageLabel] = ["select-all", "compare", "clear-selection", "off-page-count"].map(
    (name) => form.querySelector(`[data-${name}]`),
  );
  const query = new URLSearchParams(location.search);
  const filter = JSON.stringify(FILTER_PARAMETERS.map((name) => query.get(name) ?? ""));
  const isOnPage = (id) => checkboxes.some((checkbox) => checkbox.isConnected && checkbox.value === id);
  let selectedIds;

  function restoreSelection() {
    const stored = JSON.parse(sessionStorage.getItem(SELECTION_KEY)) ?? { ids: [] };
    const keepsOtherPages = stored.filter === filter && form.querySelector(".pager");
    selectedIds = new Set(keepsOtherPages ? stored.ids : stored.ids.filter(isOnPage));
    applySelection();
  }

  function applySelection() {
    sessionStorage.setItem(SELECTION_KEY, JSON.stringify({ filter, ids: [...selectedIds] }));
    for (const checkbox of checkboxes) checkbox.checked = selectedIds.has(checkbox.value);
    selectAll.checked = checkboxes.every((checkbox) => checkbox.checked);
    compareButton.textContent = selectedIds.size ? `Compare ${selectedIds.size}` : "Compare";
    compareButton.disabled = clearButton.hidden = selectedIds.size === 0;
    const offPageCount = [...selectedIds].filter((id) => !isOnPage(id)).length;
    offPageLabel.textContent = offPageCount ? `${offPageCount} on other pages` : "";
  }

  form.onchange = ({ target }) => {
    for (const { value } of target === selectAll ? checkboxes : [target]) selectedIds[target.checked ? "add" : "delete"](value);
    applySelection();
  };
  clearButton.onclick = () => {
    selectedIds.clear();
    applySelection();
  };
  form.onformdata = ({ formData }) => {
    formData.delete("run");
    for (const id of selectedIds) formData.append("run", id);
  };
  restoreSelection();
  // The back-forward cache restores a page without running its scripts again.
  addEventListener("pageshow", restoreSelection);
}
