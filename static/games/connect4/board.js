// Draws a Connect Four position. Its only rule is that discs stack.

import { createElement } from "../../evolution/dom.js";
import { normalizeValues } from "../values.js";

export const COLUMN_COUNT = 7;
export const ROW_COUNT = 6;
export const SIDES = ["Red", "Yellow"];

/** Return the plies of the discs in `column`, from the bottom up. */
export const getColumnPlies = (history, column) => [...history].flatMap((digit, ply) => (Number(digit) === column ? [ply] : []));

function formatValue(value) {
  if (Math.abs(value) === 1) return value > 0 ? "Win" : "Loss";
  const percent = Math.trunc(100 * value);
  return `${percent > 0 ? "+" : percent < 0 ? "−" : ""}${Math.abs(percent)}`;
}

function createColumn(tag) {
  const cells = Array.from({ length: ROW_COUNT }, (_, row) => {
    const cell = createElement("span", "cell");
    cell.style.setProperty("--fall-rows", ROW_COUNT - row);
    return cell;
  });
  const valueLabel = createElement("span", "value number");
  return { cells, valueLabel, element: createElement(tag, "column", valueLabel, ...cells.toReversed()) };
}

/** Build a board in `root`. With `columnTag` "button" it can take input. */
export function createBoard(root, columnTag = "div") {
  const columns = Array.from({ length: COLUMN_COUNT }, () => createColumn(columnTag));
  let shownHistory = null;
  root.classList.add("connect4");
  root.append(...columns.map(({ element }) => element));

  function describeColumn({ cells, valueLabel }, column) {
    const discs = cells.filter(({ dataset }) => dataset.side).map((cell) => `${cell.dataset.side}${cell.matches(".winning") ? " (winning)" : ""}`);
    const contents = discs.length ? `from the bottom ${discs.join(", ")}` : "empty";
    const value = valueLabel.textContent && `value ${valueLabel.textContent}`;
    return [`Column ${column + 1}: ${contents}`, discs.length === ROW_COUNT && "full", value].filter(Boolean).join("; ");
  }

  function updateLabels() {
    const labels = columns.map(describeColumn);
    if (columnTag === "button") columns.forEach(({ element }, column) => (element.ariaLabel = labels[column]));
    else root.ariaLabel = labels.join(". ");
  }

  /** Set the disc of `cell` to that of `ply`, or remove it if `ply` is undefined. */
  function setDisc(cell, ply, isFalling) {
    const side = SIDES[ply % 2] ?? "";
    if (cell.dataset.side === side) return;
    cell.dataset.side = side;
    cell.replaceChildren(side && createElement("span", isFalling ? "disc falling" : "disc"));
  }

  return {
    columnElements: columns.map(({ element }) => element),
    show({ history, line }) {
      // Discs fall in play and in a replay's steps, but not on loading or seeking.
      const isFalling = shownHistory !== null && history.length - shownHistory.length <= SIDES.length;
      shownHistory = history;
      columns.forEach(({ cells, element }, column) => {
        const plies = getColumnPlies(history, column);
        element.classList.toggle("full", plies.length === ROW_COUNT);
        cells.forEach((cell, row) => {
          setDisc(cell, plies[row], isFalling);
          cell.classList.toggle("next", row === plies.length);
          cell.classList.toggle("last", plies[row] === history.length - 1);
          cell.classList.toggle("winning", line.some(([lineColumn, lineRow]) => lineColumn === column && lineRow === row));
        });
      });
      updateLabels();
    },
    /** Label the columns with `values`, an object by column, or null for no labels. */
    showValues(values) {
      const heats = normalizeValues(values ?? {});
      columns.forEach(({ valueLabel }, column) => {
        valueLabel.style.setProperty("--heat", heats[column] ?? 0);
        valueLabel.textContent = column in heats ? formatValue(values[column]) : "";
      });
      updateLabels();
    },
  };
}

/** Return a static board, with the network's `values` if the data has them. */
export function renderThumbnail(data) {
  const root = createElement("div");
  root.role = "img";
  const board = createBoard(root);
  board.show(data);
  board.showValues(data.values);
  return root;
}
