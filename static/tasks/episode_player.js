// Plays a recording: its images, its reward, and its activations in a network diagram.
import { isMotionAllowed, setText } from "../evolution/dom.js";
import { formatNumber } from "../evolution/format.js";
import { findFloorIndex } from "../evolution/history.js";

const LOOP_PAUSE_SECONDS = 1.2;
// A hidden tab gets no animation frames, and continues where it was.
const MAX_TICK_SECONDS = 0.25;

/** Return the magnitude that gets the full colour, by node. Outputs share one, because they compete. */
function computeScales({ frames, node_ids: nodeIds, output_ids: outputIds }) {
  const scales = nodeIds.map((_, index) => Math.max(1, ...frames.map(({ activations }) => Math.abs(activations[index]))));
  const outputScale = Math.max(...outputIds.map((id) => scales[nodeIds.indexOf(id)]));
  return scales.map((scale, index) => (outputIds.includes(nodeIds[index]) ? outputScale : scale));
}

export class EpisodePlayer {
  #recording = null;
  #scales = [];
  #nodes = [];
  // Fractional, and beyond the last step during the pause before a loop.
  #step = 1;
  #index = 0;
  #isPlaying = isMotionAllowed();
  #animationId;

  constructor(root) {
    this.query = (selector) => root.querySelector(selector);
    this.slider = this.query("input");
    this.query("button").onclick = () => this.#togglePlayback();
    this.slider.oninput = () => this.#seek(this.slider.valueAsNumber);
    this.slider.onkeydown = (event) => {
      if (event.key !== " ") return;
      event.preventDefault();
      this.#togglePlayback();
    };
  }

  /** Show `recording` from its start, or nothing if it is null. A paused player stays paused. */
  load(recording) {
    this.#recording = recording;
    this.#scales = recording && computeScales(recording);
    this.#nodes = [];
    this.#step = 1;
    this.slider.max = recording ? recording.frames.length - 1 : 0;
    this.query("fieldset").disabled = !recording;
    setText(this.query("[data-notes]"), recording?.notes.join(" ") ?? "");
    this.#renderFrame(0);
    this.#setPlaying(this.#isPlaying);
  }

  /** Show the activations in `diagram`, which is null if it could not be drawn. */
  attachDiagram(diagram) {
    const elements = new Map([...(diagram?.querySelectorAll("[data-neuron]") ?? [])].map((node) => [Number(node.dataset.neuron), node]));
    this.#nodes = this.#recording?.node_ids.map((id) => elements.get(id)) ?? [];
    this.#renderFrame(this.#index);
  }

  #togglePlayback() {
    if (!this.#isPlaying && this.#index === this.#recording.frames.length - 1) this.#step = 1;
    this.#setPlaying(!this.#isPlaying);
  }

  #seek(index) {
    this.#step = this.#recording.frames[index].step;
    this.#setPlaying(false);
    this.#renderFrame(index);
  }

  #setPlaying(isPlaying) {
    this.#isPlaying = isPlaying;
    setText(this.query("button"), isPlaying ? "Pause" : "Play");
    cancelAnimationFrame(this.#animationId);
    if (isPlaying && this.#recording) this.#requestTick();
  }

  #requestTick(previousTime) {
    this.#animationId = requestAnimationFrame((time) => {
      const { frames, steps_per_second: stepsPerSecond } = this.#recording;
      const rate = stepsPerSecond * Number(this.query("select").value);
      this.#step += rate * Math.min((time - (previousTime ?? time)) / 1000, MAX_TICK_SECONDS);
      if (this.#step > frames.at(-1).step + rate * LOOP_PAUSE_SECONDS) this.#step = 1;
      const index = findFloorIndex(frames, "step", this.#step);
      if (index !== this.#index) this.#renderFrame(index);
      this.#requestTick(time);
    });
  }

  #renderFrame(index) {
    const frame = this.#recording?.frames[index];
    const [image, largeReward] = [this.query("img"), this.query("[data-large-reward]")];
    const reward = frame?.total_reward == null ? "" : `Reward ${formatNumber(Math.round(frame.total_reward * 100) / 100)}`;
    const step = frame ? `Step ${formatNumber(frame.step)} of ${formatNumber(this.#recording.frames.at(-1).step)}` : "";
    const position = [step, reward].filter(Boolean).join(" · ");
    this.#index = index;
    Object.assign(this.slider, { value: index, ariaValueText: position || null });
    setText(this.query("[data-position]"), position);
    setText(largeReward, reward);
    image.hidden = !frame?.image;
    largeReward.hidden = !frame || !image.hidden;
    if (frame?.image) Object.assign(image, { src: frame.image, alt: `The episode. ${step}` });
    else image.removeAttribute("src");
    if (frame) this.#renderActivations(frame.activations);
  }

  #renderActivations(activations) {
    const { node_ids: nodeIds, output_ids: outputIds } = this.#recording;
    // Outputs follow the inputs. Of equal ones, a discrete action takes the first.
    const firstOutput = nodeIds.indexOf(outputIds[0]);
    const outputs = activations.slice(firstOutput, firstOutput + outputIds.length);
    const highestIndex = outputs.length > 1 ? firstOutput + outputs.indexOf(Math.max(...outputs)) : -1;
    this.#nodes.forEach((node, nodeIndex) => {
      if (!node) return;
      node.classList.toggle("highest", nodeIndex === highestIndex);
      const level = activations[nodeIndex] / this.#scales[nodeIndex];
      node.dataset.sign = level < 0 ? "negative" : "positive";
      // The square root keeps small activations visible.
      node.style.setProperty("--activation", `${Math.round(100 * Math.sqrt(Math.abs(level)))}%`);
    });
  }
}
