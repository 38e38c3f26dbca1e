// The Connect Four match page: mouse, touch and keyboard.

import { addGameKeyListener, runMatch } from "../match/page.js";
import { COLUMN_COUNT, SIDES, createBoard, getColumnPlies } from "./board.js";

const ARROW_OFFSETS = { ArrowLeft: -1, ArrowRight: 1 };

runMatch((root, { playMove, isWaiting }) => {
  const { side, opponent } = root.dataset;
  const board = createBoard(root.querySelector("[data-board]"), "button");
  const buttons = board.columnElements;
  let focusedColumn = Math.floor(COLUMN_COUNT / 2);
  let confirmedHistory = "";
  // The history with the move that the server has yet to confirm.
  let pendingHistory = null;

  // A roving tabindex: the board is one tab stop, and the arrows move within it.
  function setFocusedColumn(column) {
    focusedColumn = Math.min(Math.max(column, 0), COLUMN_COUNT - 1);
    buttons.forEach((button, index) => (button.tabIndex = index === focusedColumn ? 0 : -1));
  }

  function playColumn(column) {
    setFocusedColumn(column);
    if (root.dataset.phase === "closed" || root.dataset.connection === "refused" || isWaiting()) return;
    // An optimistic update. For a full column there is none, and the server's refusal is announced.
    pendingHistory = buttons[column].matches(".full") ? null : confirmedHistory + column;
    if (pendingHistory) board.show({ history: pendingHistory, line: [] });
    playMove(column);
  }

  function handleKey(event) {
    if (event.key in ARROW_OFFSETS) {
      if (buttons.includes(event.target)) setFocusedColumn(focusedColumn + ARROW_OFFSETS[event.key]);
    } else if (/^[1-7]$/.test(event.key)) {
      playColumn(event.key - 1);
    } else {
      return;
    }
    event.preventDefault();
    buttons[focusedColumn].focus();
  }

  function describeMove(history, ply) {
    const column = Number(history[ply]);
    const row = getColumnPlies(history, column).indexOf(ply);
    return `${SIDES[ply % 2] === side ? "You" : opponent} played column ${column + 1}, row ${row + 1}.`;
  }

  buttons.forEach((button, column) => button.addEventListener("click", () => playColumn(column)));
  addGameKeyListener(handleKey);
  setFocusedColumn(focusedColumn);

  return {
    showPosition(position) {
      confirmedHistory = position.history;
      const isPending = root.dataset.phase !== "closed" && isWaiting() && pendingHistory?.startsWith(confirmedHistory);
      board.show(isPending ? { history: pendingHistory, line: [] } : position);
    },
    showValues: board.showValues,
    describeChange: (previous, { history }) =>
      [...Array(history.length).keys()]
        .slice(previous.history.length)
        .map((ply) => describeMove(history, ply))
        .join(" "),
    countFrames: (position) => position.history.length,
  };
});
