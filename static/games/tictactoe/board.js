// Draws a tic-tac-toe position. It contains no rule.

import { createElement } from "../../evolution/dom.js";
import { normalizeValues } from "../values.js";

const ROW_NAMES = ["top", "middle", "bottom"];
const COLUMN_NAMES = ["left", "centre", "right"];
const MARK_PATHS = {
  X: ["M27 27 73 73", "M73 27 27 73"],
  O: ["M50 24a26 26 0 0 0 0 52a26 26 0 0 0 0-52"],
};
// How far the winning line extends past its outer marks, as a fraction of its length.
const LINE_OVERSHOOT = 0.16;

const getRow = (cell) => Math.floor(cell / 3);
export const getCellName = (cell) => (cell === 4 ? "centre" : `${ROW_NAMES[getRow(cell)]} ${COLUMN_NAMES[cell % 3]}`);

function createSvg(className, size, paths) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("class", className);
  svg.setAttribute("viewBox", `0 0 ${size} ${size}`);
  svg.ariaHidden = "true";
  svg.innerHTML = paths.map((path) => `<path pathLength="1" d="${path}"/>`).join("");
  return svg;
}

function createWinningLine(line) {
  const [[x1, y1], [x2, y2]] = [line[0], line[2]].map((cell) => [100 * (cell % 3) + 50, 100 * getRow(cell) + 50]);
  const interpolate = (fraction) => `${x1 + fraction * (x2 - x1)} ${y1 + fraction * (y2 - y1)}`;
  return createSvg("winning-line", 300, [`M${interpolate(-LINE_OVERSHOOT)} ${interpolate(1 + LINE_OVERSHOOT)}`]);
}

/** Build a board in `root`. With `cellTag` "button" it can take input. */
export function createBoard(root, cellTag = "div") {
  const cells = Array.from({ length: 9 }, () => createElement(cellTag, "cell"));
  root.classList.add("tictactoe");
  root.append(...cells);

  function updateLabels() {
    const labels = cells.map(({ dataset }, cell) =>
      [`${getCellName(cell)}: ${dataset.mark || "empty"}`, dataset.rating, dataset.flag].filter(Boolean).join(", "),
    );
    if (cellTag === "button") cells.forEach((button, cell) => (button.ariaLabel = labels[cell]));
    else root.ariaLabel = labels.join("; ");
  }

  function setMark(cell, mark) {
    if (cells[cell].dataset.mark === mark) return;
    cells[cell].dataset.mark = mark;
    cells[cell].replaceChildren(mark && createSvg(`mark ${mark}`, 100, MARK_PATHS[mark]));
  }

  return {
    cells,
    setMark,
    show({ board, line }) {
      [...board].forEach((mark, cell) => setMark(cell, mark === "." ? "" : mark));
      if (!line) root.querySelector(".winning-line")?.remove();
      else if (!root.querySelector(".winning-line")) root.append(createWinningLine(line));
      updateLabels();
    },
    /** Shade the cells by `values`, an object by cell, or null for no shading. */
    showValues(values) {
      const heats = normalizeValues(values ?? {});
      cells.forEach(({ style, dataset }, cell) => {
        style.setProperty("--heat", heats[cell] ?? 0);
        dataset.rating = cell in heats ? `rated ${Math.round(100 * heats[cell])} of 100` : "";
      });
      updateLabels();
    },
    /** Frame the cells by `flags`, which has "right" or "wrong" by cell. */
    showFlags(flags) {
      cells.forEach(({ dataset }, cell) => (dataset.flag = flags[cell] ?? ""));
      updateLabels();
    },
  };
}

/** Return a static board. With `values`, it also shows the network's `move` against the `best` ones. */
export function renderThumbnail(data) {
  const root = createElement("div");
  root.role = "img";
  const board = createBoard(root);
  board.show(data);
  if (data.values) {
    board.showValues(Object.fromEntries(Object.entries(data.values).filter(([, value]) => value !== null)));
    board.showFlags({ [data.move]: data.best.includes(data.move) ? "right" : "wrong" });
  }
  return root;
}
