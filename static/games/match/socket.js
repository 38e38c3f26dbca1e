// A match's socket. Moves are numbered and kept until acknowledged, so none is lost or applied twice.

import { connect } from "../../site/socket.js";

// A finished match is polled, ever more slowly, until the server has compared it with the champions' moves.
const INITIAL_CHECK_DELAY_MS = 1000;
const CHECK_DELAY_FACTOR = 1.3;

/** Connect to the match `key`. `onConnection` receives "open", "lost" or "refused". */
export function connectToMatch(key, { onState, onError, onConnection }) {
  let pendingMoves = [];
  let lastMoveNumber = 0;
  let isSynchronized = false;
  let showHints = false;
  let isResigning = false;
  let checkTimer = null;
  let checkDelayMs = INITIAL_CHECK_DELAY_MS;
  const otherTabs = new BroadcastChannel(`match ${key}`);

  const socket = connect(() => `/ws/play/${key}/`, {
    onMessage: (message) => (message.type === "error" ? handleError(message) : handleState(message)),
    onState(connection) {
      isSynchronized = false;
      onConnection(connection);
    },
  });

  function handleState(state) {
    const isAcknowledged = (move) => state.result || move.number <= state.number;
    if (pendingMoves.some(isAcknowledged) || isResigning) otherTabs.postMessage("moved");
    pendingMoves = pendingMoves.filter((move) => !isAcknowledged(move));
    lastMoveNumber = Math.max(lastMoveNumber, state.number);
    clearTimeout(checkTimer);
    if (state.result?.is_check_pending) checkTimer = setTimeout(requestState, (checkDelayMs *= CHECK_DELAY_FACTOR));
    else if (state.result) socket.close();
    else if (!isSynchronized) resendPending();
    onState(state);
  }

  function handleError({ message }) {
    // The server may have rejected the resignation, after which play continues.
    isResigning = false;
    onError(message);
  }

  function resendPending() {
    isSynchronized = true;
    pendingMoves.forEach(sendMove);
    if (isResigning) socket.send({ type: "give_up" });
    if (showHints) requestState();
  }

  // A move is numbered when it is first sent, because the number is unknown before the first state.
  function sendMove(move) {
    move.number ??= ++lastMoveNumber;
    socket.send(move);
  }

  const requestState = () => socket.send({ type: "sync", hints: showHints });
  otherTabs.onmessage = requestState;
  document.addEventListener("visibilitychange", () => document.hidden || requestState());

  return {
    playMove(action) {
      pendingMoves.push({ type: "move", move: action });
      if (isSynchronized) sendMove(pendingMoves.at(-1));
    },
    resign() {
      isResigning = true;
      if (isSynchronized) socket.send({ type: "give_up" });
    },
    setHints(isEnabled) {
      showHints = isEnabled;
      requestState();
    },
    isWaiting: () => isResigning || pendingMoves.length > 0,
  };
}
