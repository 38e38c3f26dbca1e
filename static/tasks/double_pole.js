// Plays back, in real time, an episode of the double pole task.
import { Chart } from "../evolution/charts/chart.js";
import { isMotionAllowed, setText } from "../evolution/dom.js";
import { followVisualizationData } from "../evolution/visualization.js";

const LOOP_PAUSE_SECONDS = 1.5;
const toDegrees = (radians) => (radians * 180) / Math.PI;

const root = document.querySelector("[data-double-pole]");
const poles = root.querySelectorAll(".pole");
const button = root.querySelector(".row button");
const chart = new Chart(root.querySelector(".chart"), {
  x: "Seconds",
  y: "Degrees",
  lines: [
    { label: "Long", colour: "--blue" },
    { label: "Short", colour: "--orange", width: 1.25 },
  ],
});
let episode;
let startedAt;
let frameId = null;

function renderStep(step) {
  const { positions, step_seconds, falls } = episode;
  const [cart, ...angles] = positions[step];
  root.querySelector("[data-cart]").setAttribute("transform", `translate(${cart})`);
  poles.forEach((pole, index) => pole.setAttribute("transform", `rotate(${toDegrees(angles[index])})`));
  const outcome = step < positions.length - 1 ? "" : falls ? " · lost" : " · still up";
  setText(root.querySelector("[data-clock]"), `${(step * step_seconds).toFixed(1)} s${outcome}`);
}

function animate() {
  const { positions, step_seconds } = episode;
  const seconds = ((performance.now() - startedAt) / 1000) % (positions.length * step_seconds + LOOP_PAUSE_SECONDS);
  renderStep(Math.min(Math.floor(seconds / step_seconds), positions.length - 1));
  frameId = requestAnimationFrame(animate);
}

function setPlaying(isPlaying) {
  cancelAnimationFrame(frameId);
  [frameId, startedAt] = [null, performance.now()];
  setText(button, isPlaying ? "Stop" : "Play");
  if (isPlaying) animate();
}

button.addEventListener("click", () => setPlaying(frameId === null));
followVisualizationData(root, (data) => {
  const isPlaying = episode ? frameId !== null : isMotionAllowed();
  const { positions, step_seconds, track_end: end, lengths } = (episode = data);
  root.querySelector(".track").setAttribute("d", `M${-end} 0.1v0.14H${end}v-0.14`);
  poles.forEach((pole, index) => pole.setAttribute("y2", -lengths[index]));
  chart.draw({
    x: positions.map((_, step) => step * step_seconds),
    lines: [1, 2].map((column) => positions.map((position) => toDegrees(position[column]))),
  });
  renderStep(positions.length - 1);
  setPlaying(isPlaying);
});
