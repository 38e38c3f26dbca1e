// The replay of a game between two champions, on the game's own board.

import { isMotionAllowed } from "../evolution/dom.js";
import { createReplay } from "./match/replay.js";

const root = document.querySelector(".duel");
const boardRoot = root.querySelector("[data-board]");
const frames = JSON.parse(document.getElementById("duel-frames").textContent);
const { createBoard, renderThumbnail } = await import(root.dataset.boardModule);
if (createBoard) boardRoot.role = "img";
const board = createBoard?.(boardRoot) ?? { show: (frame) => boardRoot.replaceChildren(renderThumbnail(frame)) };

const replay = createReplay(root.querySelector("[data-replay]"), {
  lastIndex: frames.length - 1,
  positions: frames,
  showPosition(frame) {
    board.show(frame);
    root.querySelector("[data-result]").hidden = frame !== frames.at(-1);
  },
});
if (isMotionAllowed()) replay.playFrom(0);
else replay.seek(0);
