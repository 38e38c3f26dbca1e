// The selected generation, its playback, and the bar that controls both.
import { findFloorIndex } from "../history.js";

// At speed 1, a replay lasts REPLAY_DURATION_MS, or less if that would exceed MAX_STEP_MS per point.
const REPLAY_DURATION_MS = 24_000;
const MAX_STEP_MS = 450;
// Faster playback skips points.
const MIN_FRAME_MS = 40;
const LOOP_PAUSE_MS = 3000;

export class Replay {
  /** A generation number, or null to follow the newest. */
  generation = null;
  isPlaying = false;
  speed = 1;
  #timer;

  /** `getPoints()` returns the points to step through. With `loops`, playback restarts at the end. */
  constructor(getPoints, onSeek, { loops = false } = {}) {
    Object.assign(this, { getPoints, onSeek, loops });
  }

  get index() {
    return Math.max(0, findFloorIndex(this.getPoints(), "number", this.generation ?? Infinity));
  }

  /** Pause, and select `generation`. */
  seek(generation) {
    clearTimeout(this.#timer);
    this.isPlaying = false;
    this.generation = generation;
    this.onSeek();
  }

  seekIndex(index) {
    const points = this.getPoints();
    this.seek(points[Math.min(Math.max(index, 0), points.length - 1)].number);
  }

  toggle() {
    if (this.isPlaying) return this.seek(this.generation);
    this.isPlaying = true;
    this.#playFrom(this.index < this.getPoints().length - 1 ? this.index : 0);
  }

  #playFrom(index) {
    const points = this.getPoints();
    const last = points.length - 1;
    if (index > last && !this.loops) return this.seek(null);
    this.generation = points[index > last ? 0 : index].number;
    this.onSeek();
    const stepMs = Math.min(REPLAY_DURATION_MS / points.length, MAX_STEP_MS) / this.speed;
    const stride = Math.ceil(MIN_FRAME_MS / stepMs);
    const delay = index === last && this.loops ? LOOP_PAUSE_MS : stepMs * stride;
    const getNextIndex = () => (this.index === last ? last + 1 : Math.min(this.index + stride, last));
    this.#timer = setTimeout(() => this.#playFrom(getNextIndex()), delay);
  }
}

export class ReplayBar {
  constructor(root, replay, onLatest) {
    this.replay = replay;
    this.root = root;
    this.getControl = (name) => root.querySelector(`[data-replay="${name}"]`);
    this.getControl("toggle").onclick = () => replay.toggle();
    this.getControl("back").onclick = () => replay.seekIndex(replay.index - 1);
    this.getControl("forward").onclick = () => replay.seekIndex(replay.index + 1);
    this.getControl("latest").onclick = onLatest;
    this.getControl("position").oninput = ({ target }) => replay.seekIndex(target.valueAsNumber);
    this.getControl("speed").onchange = ({ target }) => (replay.speed = Number(target.value));
  }

  render({ isLive, isAtLatest }) {
    const { replay, getControl } = this;
    const points = replay.getPoints();
    this.root.disabled = points.length === 0;
    this.root.classList.toggle("playing", replay.isPlaying);
    getControl("toggle").querySelector("span").textContent = replay.isPlaying ? "Pause" : "Replay";
    getControl("latest").textContent = isLive ? "Live" : "End";
    getControl("latest").ariaPressed = isAtLatest;
    Object.assign(getControl("position"), { max: Math.max(points.length - 1, 0), value: replay.index });
    getControl("position").ariaValueText = `Generation ${points[replay.index]?.number ?? 0}`;
  }
}
