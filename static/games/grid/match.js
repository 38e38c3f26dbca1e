// The match page of any user's game: mouse, touch and keyboard.

import { createElement, setText } from "../../evolution/dom.js";
import { addGameKeyListener, runMatch } from "../match/page.js";
import { normalizeValues } from "../values.js";
import { createGridBoard, getCellName, getPieceName } from "./board.js";

// Steps in rows and columns.
const KEY_OFFSETS = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  Home: [0, -Infinity],
  End: [0, Infinity],
};
const clampIndex = (index, length) => Math.min(Math.max(index, 0), length - 1);
const isCell = (action) => typeof action === "number";

runMatch((root, { playMove, isWaiting }) => {
  const { grid } = JSON.parse(document.getElementById("match-state").textContent).position;
  const { side, opponent } = root.dataset;
  const board = createGridBoard(root.querySelector("[data-board]"), grid, true);
  const buttons = grid.buttons.map((label) => createElement("button", "", label));
  const controls = new Map([...board.cells.entries(), ...buttons.map((button, index) => [grid.buttons[index], button])]);
  const formatAction = (action) => (isCell(action) ? getCellName(grid, action) : `“${action}”`);
  let focusedCell;

  // A roving tabindex: the board is one tab stop, and the arrows move within it.
  function setFocusedCell(cell) {
    focusedCell = cell;
    board.cells.forEach((button, index) => (button.tabIndex = index === cell ? 0 : -1));
  }

  function playAction(action, control) {
    if (isCell(action)) setFocusedCell(action);
    if (!("legal" in control.dataset) || root.dataset.connection === "refused" || isWaiting()) return;
    // Only the server knows the rules, so the control is marked until the next state arrives.
    control.dataset.pending = "";
    playMove(action);
  }

  function handleKey(event) {
    const isOnBoard = board.cells.includes(event.target);
    if (!(event.key in KEY_OFFSETS) || !(isOnBoard || event.key.startsWith("Arrow"))) return;
    const [rowOffset, columnOffset] = isOnBoard ? KEY_OFFSETS[event.key] : [0, 0];
    const row = clampIndex(Math.floor(focusedCell / grid.columns) + rowOffset, grid.rows);
    setFocusedCell(row * grid.columns + clampIndex((focusedCell % grid.columns) + columnOffset, grid.columns));
    event.preventDefault();
    board.cells[focusedCell].focus();
  }

  /** Say what the move at `index` was, and which other cells it changed. */
  function describeMove({ history, movers, boards }, index) {
    const before = [...boards[index]];
    const changes = [...boards[index + 1]].flatMap((key, cell) =>
      key === before[cell] || cell === history[index] ? [] : [`${getCellName(grid, cell)} ${getPieceName(grid, key)}`],
    );
    const mover = grid.sides[movers[index]] === side ? "You" : opponent;
    return `${mover} played ${formatAction(history[index])}${changes.length ? `, making ${changes.join(", ")}` : ""}.`;
  }

  function describeChange(previous, position) {
    const moves = position.history.map((_, index) => describeMove(position, index)).slice(previous.history.length);
    const actions = position.legal_actions;
    const needsButton = moves.length && actions.length && !actions.some(isCell);
    return [...moves, ...(needsButton ? [`You can only play ${actions.map(formatAction).join(" or ")}.`] : [])].join(" ");
  }

  function showPosition(position, result) {
    // A replay's frame has one board, and a match's position has all of them.
    const frame = position.boards ? { board: position.boards.at(-1), last_action: position.history.at(-1) } : position;
    for (const [action, control] of controls) {
      const isLegal = !result && position.legal_actions.includes(action);
      control.toggleAttribute("data-legal", isLegal);
      // Unlike `disabled`, this keeps the focus on the control.
      control.ariaDisabled = String(!isLegal);
      if (!isCell(action)) control.classList.toggle("primary", isLegal);
      if (result || !isWaiting()) delete control.dataset.pending;
    }
    board.show(frame);
    const lastAction = frame.last_action ?? null;
    const text = lastAction === null ? "No move yet" : `Last move: ${formatAction(lastAction)}`;
    setText(root.querySelector("[data-last-move]"), text);
  }

  function showValues(values) {
    const heats = new Map(Object.entries(normalizeValues(values ?? {})));
    for (const [action, control] of controls) {
      const heat = heats.get(String(action));
      control.style.setProperty("--heat", heat ?? 0);
      if (heat === undefined) delete control.dataset.rating;
      else control.dataset.rating = `rated ${Math.round(100 * heat)} of 100`;
    }
    board.updateLabels();
  }

  root.querySelector("[data-buttons]").append(...buttons);
  root.style.setProperty("--button-rows", Math.min(buttons.length, 1));
  for (const [action, control] of controls) control.addEventListener("click", () => playAction(action, control));
  addGameKeyListener(handleKey);
  setFocusedCell(Math.floor(grid.rows / 2) * grid.columns + Math.floor(grid.columns / 2));

  const countFrames = (position) => position.history.length;
  return { showPosition, showValues, describeChange, countFrames, showsRefusals: true };
});
