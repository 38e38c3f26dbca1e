// The replay controls of a closed match.

import { tryFetch } from "../../evolution/dom.js";
import { createTicker } from "../ticker.js";
import { showTemporaryToast } from "./toast.js";

/** Attach the controls in `root`. Without `positions` they are fetched on first use, as most matches are never replayed. */
export function createReplay(root, { lastIndex, showPosition, positions }) {
  const slider = root.querySelector("input");
  const isAtEnd = () => slider.valueAsNumber === lastIndex;
  let positionsPromise = positions;

  async function fetchPositions() {
    const replay = await tryFetch(root.dataset.replay, (response) => response.json());
    let position;
    return replay?.frames.map((changes) => (position = { ...position, ...changes }));
  }

  function setSlider(index) {
    slider.value = index;
    root.querySelector("[data-count]").textContent = `${slider.value} / ${lastIndex}`;
  }

  async function showFrame(index) {
    setSlider(index);
    const frames = await (positionsPromise ??= fetchPositions());
    if (frames) return showPosition(frames[slider.value]);
    positionsPromise = null;
    ticker.stop();
    showTemporaryToast("The replay could not be fetched. Try again in a moment.");
  }

  const ticker = createTicker({
    button: root.querySelector("[data-play-pause]"),
    getStepsPerSecond: () => Number(root.querySelector("[data-speed]").value),
    onSteps(count) {
      showFrame(slider.valueAsNumber + count);
      if (isAtEnd()) ticker.stop();
    },
    onResume: () => isAtEnd() && showFrame(0),
  });

  function seek(index) {
    ticker.stop();
    showFrame(index);
  }

  slider.addEventListener("input", () => seek(slider.valueAsNumber));
  for (const button of root.querySelectorAll("[data-step]")) {
    button.addEventListener("click", () => seek(slider.valueAsNumber + Number(button.dataset.step)));
  }
  slider.max = lastIndex;
  setSlider(lastIndex);

  return { seek, playFrom: (index) => showFrame(index).then(ticker.start) };
}
