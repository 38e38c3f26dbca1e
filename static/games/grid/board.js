// Draws the board of any user's game from its description. It contains no rule.

import { createElement } from "../../evolution/dom.js";

const EMPTY_CELL = ".";
// The relative luminance above which black text has more contrast than white.
const LIGHT_LUMINANCE = 0.179;

const getColumnName = (column) => String.fromCharCode("a".charCodeAt(0) + column);

/** Return a name such as "c2": the column from the left, and the row from the top. */
export const getCellName = ({ columns }, cell) => `${getColumnName(cell % columns)}${Math.floor(cell / columns) + 1}`;

export const getPieceName = ({ pieces }, key) => (key === EMPTY_CELL ? "empty" : pieces[key].name);

function getTextColor(hexColor) {
  const [red, green, blue] = hexColor.match(/\w\w/g).map((digits) => (parseInt(digits, 16) / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > LIGHT_LUMINANCE ? "black" : "white";
}

function createPiece({ color, symbol }) {
  const piece = createElement("span", "piece", symbol);
  Object.assign(piece.style, { background: color, color: getTextColor(color) });
  piece.ariaHidden = "true";
  return piece;
}

/** Build a board in `root`. If `isInteractive`, it is an ARIA grid whose `cells` are buttons. */
export function createGridBoard(root, grid, isInteractive) {
  const { rows, columns } = grid;
  const cells = Array.from({ length: rows * columns }, () => createElement(isInteractive ? "button" : "div", "cell"));
  root.classList.add("grid-board");
  root.role = isInteractive ? "grid" : "img";
  root.ariaLabel = "Board";
  root.style.setProperty("--rows", rows);
  root.style.setProperty("--columns", columns);
  for (let row = 0; row < rows; row++) {
    const slots = cells.slice(row * columns, (row + 1) * columns).map((cell) => createElement("div", "slot", cell));
    const rowElement = createElement("div", "grid-row", ...slots);
    root.append(rowElement);
    if (!isInteractive) continue;
    rowElement.role = "row";
    for (const slot of slots) slot.role = "gridcell";
  }

  function updateLabels() {
    const labels = cells.map(({ dataset }, cell) => {
      const notes = ["last" in dataset && "last move", "legal" in dataset && "playable", dataset.rating];
      return [`${getCellName(grid, cell)}: ${getPieceName(grid, dataset.piece)}`, ...notes].filter(Boolean).join(", ");
    });
    if (isInteractive) cells.forEach((button, cell) => (button.ariaLabel = labels[cell]));
    else root.ariaLabel = labels.filter((_, cell) => cells[cell].dataset.piece !== EMPTY_CELL).join("; ") || "Empty board";
  }

  return {
    cells,
    updateLabels,
    /** Show `board`, a string with one character for each cell. */
    show({ board, last_action: lastAction }) {
      [...board].forEach((key, cell) => {
        cells[cell].toggleAttribute("data-last", cell === lastAction);
        if (cells[cell].dataset.piece === key) return;
        cells[cell].dataset.piece = key;
        cells[cell].replaceChildren(key === EMPTY_CELL ? "" : createPiece(grid.pieces[key]));
      });
      updateLabels();
    },
  };
}

/** Return a static board. */
export function renderThumbnail(frame) {
  const root = createElement("div");
  createGridBoard(root, frame.grid, false).show(frame);
  return root;
}
