// The 2048 match page: two boards, and the direction buttons, which also show hints.

import { createElement } from "../../evolution/dom.js";
import { formatNumber } from "../../evolution/format.js";
import { runMatch } from "../match/page.js";
import { formatInteger, normalizeValues } from "../values.js";
import { createBoard, getCoordinates } from "./board.js";
import { addDirectionListener } from "./input.js";

// The winning banner stays for this many moves, so that keys already sent do not dismiss it.
const BANNER_MOVE_COUNT = 3;

/** Return a function that shows a frame on the board and the score of "player" or "opponent". */
function createFrameRenderer(root, role) {
  const board = createBoard(root.querySelector(`[data-board="${role}"]`));
  const score = root.querySelector(`[data-score="${role}"]`);
  let previous;
  return (frame) => {
    board.show(frame);
    if (frame.score !== previous?.score) {
      const gain = frame.moves === previous?.moves + 1 ? createElement("span", "gain") : "";
      if (gain) gain.dataset.points = `+${frame.score - previous.score}`;
      score.replaceChildren(formatInteger(frame.score), gain);
    }
    previous = frame;
  };
}

function formatScoreDifference({ player, opponent }) {
  const difference = player.score - opponent.score;
  return difference ? `${formatInteger(Math.abs(difference))} ${difference > 0 ? "ahead" : "behind"}` : "Tied";
}

runMatch((root, { playMove }) => {
  const renderPlayer = createFrameRenderer(root, "player");
  const renderOpponent = createFrameRenderer(root, "opponent");
  const buttons = root.querySelectorAll(".direction-pad button");
  const banner = root.querySelector(".banner");
  const hasWon = (frame) => Math.max(...frame.board) >= Number(banner.dataset.winningTile);
  const isWinningMove = (previous, frame) => frame.moves === previous.moves + 1 && hasWon(frame) && !hasWon(previous);
  const isOpen = () => root.dataset.phase !== "closed";
  let shownFrame;
  let winningMoveNumber = null;

  addDirectionListener({ surface: root.querySelector('[data-board="player"]'), buttons, isOpen }, playMove);
  banner.querySelector("button").addEventListener("click", () => {
    winningMoveNumber = null;
    banner.hidden = true;
  });

  return {
    showPosition(position, result) {
      const { player, opponent } = position;
      renderPlayer(player);
      renderOpponent(opponent);
      root.querySelector("[data-score-difference]").textContent = formatScoreDifference(position);
      if (shownFrame && isWinningMove(shownFrame, player) && isOpen()) winningMoveNumber = player.moves;
      const isRecentWin = winningMoveNumber !== null && player.moves < winningMoveNumber + BANNER_MOVE_COUNT;
      banner.hidden = Boolean(result) || !isRecentWin;
      shownFrame = player;
    },
    showValues(values) {
      const normalized = normalizeValues(values ?? {});
      for (const button of buttons) {
        button.querySelector("[data-value]").textContent = values ? formatNumber(values[button.value]) : "";
        button.classList.toggle("primary", normalized[button.value] === 1);
      }
    },
    describeChange({ player: previous }, { player, opponent }) {
      if (player.moves === previous.moves) return "";
      const { row, column } = getCoordinates(player.spawned_cell);
      return [
        isWinningMove(previous, player) ? banner.querySelector("strong").textContent : "",
        `New ${player.board[player.spawned_cell]} in row ${row + 1}, column ${column + 1}.`,
        `Score ${player.score}. ${root.dataset.opponent} ${opponent.score}.`,
      ].join(" ");
    },
    countFrames: ({ player, opponent }) => Math.max(player.moves, opponent.moves),
    getHighlight: ({ player, opponent }) =>
      opponent.moves > player.moves && { label: "Watch its ending", frame: player.moves, autoplay: true },
  };
});
