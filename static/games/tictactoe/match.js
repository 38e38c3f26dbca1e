// The tic-tac-toe match page: mouse, touch and keyboard.

import { addGameKeyListener, runMatch } from "../match/page.js";
import { createBoard, getCellName } from "./board.js";

const ARROW_OFFSETS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const clampIndex = (index) => Math.min(Math.max(index, 0), 2);

/** Flag the losing move from its ply on, and the optimal moves at that ply only. */
function getReviewFlags({ history }, mistake) {
  if (!mistake || history.length < mistake.ply) return {};
  const optimalCells = history.length === mistake.ply ? mistake.optimal_cells : [];
  return { ...Object.fromEntries(optimalCells.map((cell) => [cell, "right"])), [mistake.cell]: "wrong" };
}

runMatch((root, { playMove, isWaiting }) => {
  const { side, opponent } = root.dataset;
  const board = createBoard(root.querySelector("[data-board]"), "button");
  let focusedCell = 4;
  let pendingCell = null;

  // A roving tabindex: the board is one tab stop, and the arrows move within it.
  function setFocusedCell(cell) {
    focusedCell = cell;
    board.cells.forEach((button, index) => (button.tabIndex = index === cell ? 0 : -1));
  }

  function playCell(cell) {
    setFocusedCell(cell);
    const isPlayable = root.dataset.phase !== "closed" && root.dataset.connection !== "refused";
    if (!isPlayable || board.cells[cell].dataset.mark || isWaiting()) return;
    // An optimistic update, which the server's next state confirms or reverts.
    pendingCell = cell;
    board.setMark(cell, side);
    playMove(cell);
  }

  function handleKey(event) {
    if (event.key in ARROW_OFFSETS) {
      const [rowOffset, columnOffset] = ARROW_OFFSETS[event.key];
      const row = clampIndex(Math.floor(focusedCell / 3) + rowOffset);
      if (board.cells.includes(event.target)) setFocusedCell(3 * row + clampIndex((focusedCell % 3) + columnOffset));
    } else if (/^[1-9]$/.test(event.key)) {
      playCell(event.key - 1);
    } else {
      return;
    }
    event.preventDefault();
    board.cells[focusedCell].focus();
  }

  board.cells.forEach((button, cell) => button.addEventListener("click", () => playCell(cell)));
  addGameKeyListener(handleKey);
  setFocusedCell(focusedCell);

  return {
    showPosition(position, result) {
      const isPending = root.dataset.phase !== "closed" && isWaiting() && pendingCell !== null;
      board.show({ ...position, board: isPending ? [...position.board].with(pendingCell, side) : position.board });
      board.showFlags(getReviewFlags(position, result?.mistake));
    },
    showValues: board.showValues,
    describeChange: (previous, position) =>
      position.history
        .slice(previous.history.length)
        .map((cell) => `${position.board[cell] === side ? "You" : opponent} played ${getCellName(cell)}.`)
        .join(" "),
    countFrames: (position) => position.history.length,
    getHighlight: (position, { mistake }) => mistake && { label: "See the mistake", frame: mistake.ply },
  };
});
