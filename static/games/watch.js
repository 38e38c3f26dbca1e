// A network playing alone, on the watch page and the home page. Moves are requested as they are needed.

import { isMotionAllowed, setText } from "../evolution/dom.js";
import { connect } from "../site/socket.js";
import { createTicker } from "./ticker.js";
import { formatInteger } from "./values.js";

const MIN_MOVES_PER_REQUEST = 8;
const MAX_MOVES_PER_REQUEST = 40;
const RETRY_DELAY_MS = 1000;
const AUTO_RESTART_DELAY_MS = 4000;

const root = document.querySelector("[data-watch-socket]");
const findElement = (name) => root.querySelector(`[data-${name}]`);
const getSpeed = () => Number(findElement("speed").value);
const setStatus = (text) => setText(findElement("status-text"), text);
const { createBoard } = await import(root.dataset.boardModule);
const board = createBoard(findElement("board"));
let bufferedFrames = [];
let usedDepths = new Set();
let canRequest = false;
let isGameOver = false;
let isRestarting = false;
let timer;

const socket = connect(() => root.dataset.watchSocket, {
  onMessage(message) {
    if (message.type === "start") startGame(message.frame);
    else if (message.type === "moves") bufferFrames(message);
    else retryLater(message.message);
  },
  onState(connection) {
    root.dataset.connection = connection;
    cancelRequests();
    if (connection === "lost") setStatus("Connection lost. A new game starts once it is back.");
  },
});

function cancelRequests() {
  clearTimeout(timer);
  bufferedFrames = [];
  canRequest = false;
}

function startGame(frame) {
  cancelRequests();
  usedDepths = new Set();
  canRequest = true;
  isRestarting = false;
  showFrame(frame, { animate: false });
}

function bufferFrames({ frames, depth }) {
  if (isRestarting) return;
  bufferedFrames.push(...frames.map((frame) => ({ ...frame, depth })));
  canRequest = frames.length > 0 && !frames.at(-1).is_terminal;
}

function retryLater(message) {
  setStatus(message);
  timer = setTimeout(() => (canRequest = true), RETRY_DELAY_MS);
}

function requestNewGame() {
  cancelRequests();
  isRestarting = socket.send({ type: "restart" });
}

function showFrame(frame, options) {
  board.show(frame, options);
  isGameOver = frame.is_terminal;
  setText(findElement("score"), formatInteger(frame.score));
  const depthText = usedDepths.size ? ` at depth ${[...usedDepths].sort((a, b) => a - b).join(" and ")}` : "";
  setStatus(`${isGameOver ? "Game over after move" : "Move"} ${formatInteger(frame.moves)}${depthText}`);
  if (!isGameOver) return;
  if ("autoRestart" in root.dataset) timer = setTimeout(requestNewGame, AUTO_RESTART_DELAY_MS);
  else ticker.stop();
}

function advanceFrames(count) {
  const moves = Math.min(Math.max(getSpeed(), MIN_MOVES_PER_REQUEST), MAX_MOVES_PER_REQUEST);
  if (canRequest && bufferedFrames.length < moves) {
    canRequest = !socket.send({ type: "more", moves, depth: Number(findElement("depth").value) });
  }
  const dueFrames = bufferedFrames.splice(0, count);
  for (const frame of dueFrames) usedDepths.add(frame.depth);
  if (dueFrames.length) showFrame(dueFrames.at(-1));
}

const ticker = createTicker({
  button: findElement("play-pause"),
  getStepsPerSecond: getSpeed,
  onSteps: advanceFrames,
  onResume: () => isGameOver && requestNewGame(),
});
findElement("restart")?.addEventListener("click", () => {
  requestNewGame();
  ticker.start();
});
if (isMotionAllowed()) ticker.start();
