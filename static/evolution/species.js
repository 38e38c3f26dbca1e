// The page of one species.
import { Chart } from "./charts/chart.js";
import { RunChart } from "./charts/run_charts.js";
import { attachDiagramHandlers } from "./genome/diagram.js";
import { fetchPoints } from "./history.js";
import { getSpeciesColour } from "./species_colour.js";

const root = document.querySelector("[data-species]");
const [species, firstGeneration, lastGeneration] = ["species", "firstGeneration", "lastGeneration"].map((name) => Number(root.dataset[name]));
const getChartElement = (name) => root.querySelector(`[data-chart="${name}"]`);
root.querySelectorAll(".diagram").forEach(attachDiagramHandlers);

const sizeChart = new Chart(getChartElement("members"), {
  x: "Generation",
  y: "Networks",
  isCount: true,
  lines: [{ label: "Members", colour: getSpeciesColour(species), filled: true }],
});
const populationChart = new RunChart(getChartElement("species"), { species });

const fetchedPoints = await fetchPoints(root.dataset.pointsUrl, Math.max(firstGeneration - 1, 1), lastGeneration, species);
const points = fetchedPoints ?? [];
const empty = fetchedPoints ? "Its generations are no longer stored, because this long run was downsampled." : "Its history could not be loaded. Reload to try again.";
const sizes = points.map((point) => new Map(point.species_sizes).get(species) ?? 0);
sizeChart.draw({ x: points.map((point) => point.number), lines: [sizes], empty });
populationChart.show(points, { empty });
