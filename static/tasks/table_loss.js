// The loss of each generation's fittest network, on the training rows and on the validation rows.
import { Chart } from "../evolution/charts/chart.js";
import { fetchPoints } from "../evolution/history.js";

const root = document.querySelector("[data-table-loss]");
const chart = new Chart(root.querySelector(".chart"), {
  x: "Generation",
  y: "Loss",
  lines: [
    { label: "Training", colour: "--blue" },
    { label: "Validation", colour: "--orange" },
  ],
});

function drawLosses(numbers, details, markedGeneration) {
  const lines = ["training_loss", "validation_loss"].map((name) => details.map((values) => values[name] ?? null));
  chart.draw({ x: numbers, lines, log: true });
  chart.dimAfter(markedGeneration < numbers.at(-1) ? markedGeneration : null);
}

async function drawStoredLosses({ url, last, marked }) {
  const points = await fetchPoints(url, 1, last);
  if (!points) return chart.draw({ empty: "The loss could not be loaded. Reload the page to try again." });
  drawLosses(points.map(({ number }) => number), points.map(({ details }) => details), Number(marked));
}

if (root.dataset.url) {
  drawStoredLosses(root.dataset);
} else {
  chart.draw({ empty: "The loss appears after the first generation." });
  document.addEventListener("generations-changed", ({ detail: { numbers, details, position } }) =>
    drawLosses(numbers, details, numbers[position]),
  );
}
