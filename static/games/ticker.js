// A clock that emits steps at a steady rate while the page is visible.

// A longer gap between animation frames is dropped, so a hidden tab does not catch up.
const MAX_FRAME_GAP_MS = 100;

/** Call `onSteps(count)` with the steps that are due. `button` toggles the ticker, and calls `onResume` first. */
export function createTicker({ button, getStepsPerSecond, onSteps, onResume }) {
  let frameRequest = null;
  let previousTime;
  let dueSteps;

  function handleFrame(time) {
    frameRequest = requestAnimationFrame(handleFrame);
    dueSteps += (Math.min(time - (previousTime ?? time), MAX_FRAME_GAP_MS) * getStepsPerSecond()) / 1000;
    previousTime = time;
    const count = Math.floor(dueSteps);
    dueSteps -= count;
    if (count) onSteps(count);
  }

  function setRunning(isRunning) {
    cancelAnimationFrame(frameRequest);
    frameRequest = isRunning ? requestAnimationFrame(handleFrame) : null;
    previousTime = null;
    dueSteps = 0;
    button.textContent = isRunning ? "Pause" : "Play";
  }

  button.addEventListener("click", () => {
    const isResuming = frameRequest === null;
    if (isResuming) onResume();
    setRunning(isResuming);
  });
  return { start: () => setRunning(true), stop: () => setRunning(false) };
}
