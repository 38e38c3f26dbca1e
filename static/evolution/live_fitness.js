// Connects each templates/evolution/live_fitness.html on the page to its run's feed.
import { RunChart } from "./charts/run_charts.js";
import { setText } from "./dom.js";
import { formatNumber } from "./format.js";
import { RunHistory } from "./history.js";

for (const root of document.querySelectorAll("[data-live-fitness]")) {
  const chart = new RunChart(root.querySelector(".chart"));
  new RunHistory(root.dataset.liveFitness, ({ points, status, connectionError, emptyText }) => {
    chart.show(points, { empty: emptyText });
    const state = `Generation ${formatNumber(points.at(-1)?.number ?? 0)} · ${status}`;
    setText(root.querySelector("[data-state]"), connectionError || state);
  });
}
