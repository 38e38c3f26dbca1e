// The match page of any game.

import { setText } from "../../evolution/dom.js";
import { createReplay } from "./replay.js";
import { connectToMatch } from "./socket.js";
import { setPersistentToast, showTemporaryToast } from "./toast.js";

const SLOW_RESPONSE_MS = 1500;
const SLOW_RESPONSE_MESSAGE = "Waiting for the server, which may be busy or still compiling. Your moves are kept.";
const CONNECTION_LOST_MESSAGE = "Connection lost. Reconnecting… Your moves are kept.";

const root = document.querySelector(".match");
const findElement = (name) => root.querySelector(`[data-${name}]`);

/** Listen for keys wherever the focus is, except for shortcuts and keys in a control or a dialog. */
export function addGameKeyListener(listener) {
  document.addEventListener("keydown", (event) => {
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (!isShortcut && !event.target.closest("input, select, dialog")) listener(event);
  });
}

function askConfirmation(name) {
  const dialog = root.querySelector(`dialog[data-confirm="${name}"]`);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/**
 * Run the page. `createView(root, { playMove, isWaiting })` draws one game and handles its input. It returns:
 * - `showPosition(position, result)`, and `showValues(values)` with null for none;
 * - `describeChange(previous, position)`: text for screen readers;
 * - `countFrames(position)`: the index of the replay's last frame;
 * - optionally `showsRefusals`: true to show why the server rejected a move;
 * - optionally `getHighlight(position, result)`: `{ label, frame, autoplay }` for a button into the replay.
 */
export function runMatch(createView) {
  let state = JSON.parse(document.getElementById("match-state").textContent);
  let connection;
  let lastError = "";
  let slowResponseTimer = null;

  const socket = state.result ? null : connectToMatch(root.dataset.key, { onState, onError, onConnection });
  const view = createView(root, { playMove, isWaiting: () => socket.isWaiting() });
  const announce = (text) => (findElement("announcer").textContent = text);
  const areHintsEnabled = () => findElement("hints").ariaPressed === "true";

  function playMove(action) {
    if (state.result || connection === "refused") return;
    socket.playMove(action);
    startSlowResponseTimer();
  }

  function startSlowResponseTimer() {
    const warn = () => connection === "lost" || setPersistentToast(SLOW_RESPONSE_MESSAGE);
    slowResponseTimer ??= setTimeout(warn, SLOW_RESPONSE_MS);
  }

  function clearSlowResponseTimer() {
    clearTimeout(slowResponseTimer);
    slowResponseTimer = null;
    setPersistentToast("");
  }

  function onState(nextState) {
    if (state.result) {
      renderRanking((state = nextState));
      if (state.result.exclusion) announce(state.result.exclusion);
      return;
    }
    const description = nextState.refusal || view.describeChange(state.position, nextState.position);
    state = nextState;
    lastError = "";
    clearSlowResponseTimer();
    if (state.notice) showTemporaryToast(state.notice);
    else if (state.refusal && view.showsRefusals) showTemporaryToast(state.refusal);
    renderState();
    if (state.result) {
      announce(`${description} ${state.result.headline}. ${state.result.detail}`);
      findElement("headline").focus({ preventScroll: true });
      findElement("rematch-form").scrollIntoView({ block: "nearest" });
    } else if (description) {
      announce(description);
    }
  }

  function onError(message) {
    lastError = message;
    clearSlowResponseTimer();
    showTemporaryToast(message);
  }

  function onConnection(nextConnection) {
    if (state.result) return;
    root.dataset.connection = connection = nextConnection;
    setPersistentToast({ open: "", lost: lastError || CONNECTION_LOST_MESSAGE, refused: lastError }[connection]);
    lastError = "";
  }

  function renderState() {
    root.dataset.phase = state.result ? "closed" : state.number ? "open" : "unplayed";
    renderRanking(state);
    view.showPosition(state.position, state.result);
    view.showValues(areHintsEnabled() ? state.values : null);
    if (state.result) renderResult(state.result);
  }

  function renderRanking({ ranked, result }) {
    const isCounted = ranked && !result?.exclusion;
    setText(findElement("ranked"), result?.exclusion ? "Excluded" : ranked ? "Ranked" : "Unranked");
    findElement("ranked").classList.toggle("live", isCounted);
    for (const element of root.querySelectorAll("[data-if-ranked]")) element.hidden = !isCounted;
    if (!result) return;
    for (const name of ["standing", "exclusion"]) setText(findElement(name), result[name]);
    findElement("exclusion").hidden = !result.exclusion;
  }

  function renderResult(result) {
    root.dataset.outcome = result.outcome;
    for (const name of ["headline", "detail"]) setText(findElement(name), result[name]);
    for (const count of root.querySelectorAll("[data-tally]")) count.textContent = result.tally[count.dataset.tally];
    if (result.nearest_opponent) {
      const { id, label } = result.nearest_opponent;
      Object.assign(findElement("nearest-opponent"), { hidden: false, value: id, textContent: `Nearest you: ${label}` });
    }
    const replay = createReplay(findElement("replay"), {
      lastIndex: view.countFrames(state.position),
      showPosition: (position) => view.showPosition(position, result),
    });
    const highlight = view.getHighlight?.(state.position, result);
    if (!highlight) return;
    Object.assign(findElement("highlight"), {
      hidden: false,
      textContent: highlight.label,
      onclick: () => (highlight.autoplay ? replay.playFrom : replay.seek)(highlight.frame),
    });
  }

  findElement("hints").addEventListener("click", async () => {
    const isEnabling = !areHintsEnabled();
    if (isEnabling && state.ranked && !(await askConfirmation("hints"))) return;
    findElement("hints").ariaPressed = String(isEnabling);
    socket.setHints(isEnabling);
  });
  findElement("resign").addEventListener("click", async () => {
    if (!(await askConfirmation("resign")) || state.result || connection === "refused") return;
    socket.resign();
    startSlowResponseTimer();
  });
  renderState();
}
