// Gradient descent's error, epoch by epoch (Langhoff, Figure 2).
import { Chart } from "../evolution/charts/chart.js";

const chart = new Chart(document.querySelector('[data-chart="error"]'), {
  x: "Epoch",
  y: "Error",
  lines: [{ label: "Error", colour: "--accent" }],
});
chart.draw({ empty: "The error appears after the first epoch." });

document.addEventListener("generations-changed", ({ detail: { numbers, details, position } }) => {
  chart.draw({ x: numbers, lines: [details.map(({ error }) => error)], log: true });
  chart.dimAfter(position < numbers.length - 1 ? numbers[position] : null);
});
