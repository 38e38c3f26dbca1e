// The visualization of Volná's search: a generation's chromosomes, and her Figure 3.
import { Chart } from "../evolution/charts/chart.js";
import { renderLegend } from "../evolution/charts/legend.js";
import { createElement, setText } from "../evolution/dom.js";

// In Volná's order. `alleles` are the characters that encode each one in a chromosome.
const TRANSFERS = [
  { label: "Sigmoid", alleles: "1234567", colour: "--blue" },
  { label: "Step", alleles: "T", colour: "--rose" },
  { label: "Gaussian", alleles: "G", colour: "--green" },
  { label: "Saturated linear", alleles: "L", colour: "--orange" },
];
const LINES = [
  ...TRANSFERS.map(({ label, colour }) => ({ label, colour, width: 1.5 })),
  { label: "Volná’s best", colour: "--muted", dash: [5, 3] },
  { label: "This run’s best", colour: "--text" },
];

const chromosomesRoot = document.querySelector("[data-chromosomes]");
renderLegend(chromosomesRoot.querySelector(".legend"), TRANSFERS.map((transfer) => ({ ...transfer, kind: "square" })));

const comparisonRoot = document.querySelector("[data-comparison]");
const chart = new Chart(comparisonRoot.querySelector(".chart"), {
  x: "Generation of training",
  y: "Summed squared error",
  lines: LINES,
  bands: LINES.map(({ colour }) => ({ colour })),
});
chart.draw({ empty: "This figure is measured once all chromosomes are alike." });

function createAlleleCell(allele) {
  const { label, alleles, colour } = TRANSFERS.find((transfer) => transfer.alleles.includes(allele));
  const hasSteepness = alleles.length > 1;
  const cell = createElement("i");
  cell.style.background = `var(${colour})`;
  if (hasSteepness) cell.style.opacity = 0.3 + allele / 10;
  cell.title = hasSteepness ? `${label}, steepness ${allele}` : label;
  return cell;
}

function createLayer(name, segments) {
  const columns = segments.map((segment) => createElement("span", "", ...[...segment].map(createAlleleCell)));
  return [createElement("p", "small muted", name), createElement("div", "layer", ...columns)];
}

/** Draw one column per chromosome, so that convergence appears as uniform rows. */
function renderChromosomes({ chromosomes, outputs }, generation) {
  chromosomesRoot.querySelector(".chromosomes").replaceChildren(
    ...createLayer("Hidden units", chromosomes.map((chromosome) => chromosome.slice(0, -outputs))),
    ...createLayer("Output units", chromosomes.map((chromosome) => chromosome.slice(-outputs))),
  );
  const distinctCount = new Set(chromosomes).size;
  const diversity = distinctCount === 1 ? "all alike" : `${distinctCount} different`;
  setText(chromosomesRoot.querySelector("[data-distinct]"), `Generation ${generation}: ${diversity}`);
}

const getFinalError = ({ mean }) => mean.at(-1);

function createResultRow(curve) {
  const heading = createElement("th", "", curve.name);
  heading.scope = "row";
  const error = `${getFinalError(curve).toFixed(1)} ± ${curve.spread.at(-1).toFixed(1)}`;
  const values = [error, curve.mean_wrong.toFixed(1), String(curve.fewest_wrong)];
  return createElement("tr", "", heading, ...values.map((text) => createElement("td", "number", text)));
}

function describeComparison(curves, seedCount) {
  const uniformCurves = curves.slice(0, TRANSFERS.length);
  const [publishedCurve, evolvedCurve] = curves.slice(TRANSFERS.length);
  const countWorse = (mixed) => uniformCurves.filter((curve) => getFinalError(mixed) < getFinalError(curve)).length;
  return `Volná found that mixed units beat a single kind. Over ${seedCount} seeds, hers ends below
    ${countWorse(publishedCurve)} of the ${uniformCurves.length} kinds, and this run’s below ${countWorse(evolvedCurve)} of them.`;
}

/** Draw the training error of each uniform chromosome, Volná's and this run's. */
function renderComparison({ seeds, generations, curves }) {
  const getBandEdge = (curve, sign) => curve.mean.map((mean, index) => mean + sign * curve.spread[index]);
  chart.draw({
    x: generations,
    log: true,
    lines: curves.map(({ mean }) => mean),
    bands: curves.map((curve) => [getBandEdge(curve, -1), getBandEdge(curve, 1)]),
  });
  const rows = curves.toSorted((a, b) => getFinalError(a) - getFinalError(b)).map(createResultRow);
  comparisonRoot.querySelector("tbody").replaceChildren(...rows);
  comparisonRoot.querySelector(".table-scroll").hidden = false;
  setText(comparisonRoot.querySelector("[data-summary]"), describeComparison(curves, seeds));
}

document.addEventListener("generations-changed", ({ detail: { numbers, details, position } }) => {
  renderChromosomes(details[position], numbers[position]);
  const comparison = details.findLast((entry) => entry.comparison)?.comparison;
  if (comparison) renderComparison(comparison);
});
