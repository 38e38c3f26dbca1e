// Draws a 2048 board. Tiles slide along the paths that the server sends, so it contains no rule.

import { createElement } from "../../evolution/dom.js";

const BOARD_SIZE = 4;
// Greater tiles share this one's colour.
const MAX_COLOURED_TILE = 8192;

export const getCoordinates = (cell) => ({ row: Math.floor(cell / BOARD_SIZE), column: cell % BOARD_SIZE });

function moveTile(tile, cell) {
  const { row, column } = getCoordinates(cell);
  tile.style.translate = `${100 * column}% ${100 * row}%`;
}

function describeBoard(board) {
  const getRow = (index) => board.slice(BOARD_SIZE * index, BOARD_SIZE * (index + 1)).map((value) => value || "empty");
  return Array.from({ length: BOARD_SIZE }, (_, index) => `Row ${index + 1}: ${getRow(index).join(", ")}.`).join(" ");
}

/** Build a board in `root`. */
export function createBoard(root) {
  const tileLayer = createElement("div", "tiles");
  const cells = Array.from({ length: BOARD_SIZE ** 2 }, () => createElement("i"));
  root.classList.add("twenty48");
  root.append(createElement("div", "cells", ...cells), tileLayer);
  let tiles = [];
  let shownFrame = null;

  function addTile(cell, value, animationClass = "") {
    const tile = createElement("div", `tile ${animationClass}`, createElement("span", "", String(value)));
    Object.assign(tile.dataset, { colour: Math.min(value, MAX_COLOURED_TILE), digits: String(value).length });
    moveTile(tile, cell);
    return tileLayer.appendChild(tile);
  }

  function redrawTiles(frame) {
    tileLayer.replaceChildren();
    tiles = frame.board.map((value, cell) => value && addTile(cell, value));
  }

  function animateMove(frame) {
    // Finish the previous move's animations, so that fast input never waits for them.
    for (const animation of tileLayer.getAnimations({ subtree: true })) animation.finish();
    for (const tile of tileLayer.querySelectorAll(".consumed")) tile.remove();
    const nextTiles = [];
    for (const [from, to] of frame.paths) {
      moveTile(tiles[from], to);
      if (nextTiles[to]) {
        for (const tile of [nextTiles[to], tiles[from]]) tile.classList.add("consumed");
        nextTiles[to] = addTile(to, frame.board[to], "merged");
      } else {
        nextTiles[to] = tiles[from];
      }
    }
    nextTiles[frame.spawned_cell] = addTile(frame.spawned_cell, frame.board[frame.spawned_cell], "spawned");
    tiles = nextTiles;
  }

  return {
    /** Animate if `frame` directly follows the one shown, and redraw otherwise. */
    show(frame, { animate = true } = {}) {
      const moveCount = shownFrame && animate ? frame.moves - shownFrame.moves : null;
      if (moveCount === 0) return;
      if (moveCount === 1) animateMove(frame);
      else redrawTiles(frame);
      shownFrame = frame;
      root.classList.toggle("is-terminal", Boolean(frame.is_terminal));
      root.ariaLabel = describeBoard(frame.board);
    },
  };
}

/** Return a static board. */
export function renderThumbnail(data) {
  const root = createElement("div");
  root.role = "img";
  createBoard(root).show(data);
  return root;
}
