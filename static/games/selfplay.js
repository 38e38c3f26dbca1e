// The champion matrix and the rating chart of a self-play run, at the replay's generation.
import { Chart } from "../evolution/charts/chart.js";
import { renderLegend } from "../evolution/charts/legend.js";
import { createElement, setText } from "../evolution/dom.js";
import { formatCount, formatNumber } from "../evolution/format.js";
import { fetchPoints } from "../evolution/history.js";

const MAX_TICK_COUNT = 6;
// The colour scale spans at least 50% ± this, so that it does not magnify a tie.
const MIN_SCORE_RANGE = 0.05;
const SINGLE_CHAMPION_TEXT = "This appears when the run has a second champion.";
const UNAVAILABLE_TEXT = "The champions’ games of this generation could not be loaded.";

const root = document.querySelector("[data-champion-matrix]");
const grid = root.querySelector(".matrix");
const readout = root.querySelector("[data-readout]");
const { pointsUrl } = document.querySelector("[data-run]").dataset;
const chart = new Chart(document.querySelector('[data-chart="rating"]'), {
  x: "Generation",
  y: "Elo above the first champion",
  lines: [{ label: "Rating", colour: "--accent", stepped: true }],
});
/** The generation whose details hold the matrix to display. */
let requestedGeneration = null;

const formatScore = (score) => `${Math.round(100 * score)}%`;

function showMessage(text) {
  root.querySelector("[data-content]").hidden = true;
  root.querySelector("[data-empty]").hidden = false;
  setText(root.querySelector("[data-empty]"), text);
  chart.draw({ x: [], lines: [[]], empty: text });
}

function setGridCell(element, row, column) {
  element.style.gridArea = `${row} / ${column}`;
  return element;
}

function createScoreCell(score, scoreRange, laterGeneration, earlierGeneration) {
  const cell = createElement("i");
  const percent = (100 * Math.abs(score - 0.5)) / scoreRange;
  cell.style.background = `color-mix(in srgb, var(${score > 0.5 ? "--blue" : "--orange"}) ${percent}%, var(--border))`;
  cell.dataset.description = `The champion of generation ${formatNumber(laterGeneration)} took ${formatScore(score)} of the points against that of generation ${formatNumber(earlierGeneration)}.`;
  return cell;
}

/** Draw a row for each champion but the first, and a column for each but the last. */
function renderMatrix({ generations, scores }) {
  const size = generations.length - 1;
  const allScores = scores.flat();
  const scoreRange = Math.max(MIN_SCORE_RANGE, ...allScores.map((score) => Math.abs(score - 0.5)));
  const cells = scores.flatMap((rowScores, row) =>
    rowScores.map((score, column) =>
      setGridCell(createScoreCell(score, scoreRange, generations[row], generations[column]), row, column + 2),
    ),
  );
  const ticks = [];
  for (let index = 0; index < size; index += Math.ceil(size / MAX_TICK_COUNT)) {
    ticks.push(
      setGridCell(createElement("span", "x-tick", formatNumber(generations[index])), size + 1, index + 2),
      setGridCell(createElement("span", "y-tick", formatNumber(generations[size - index])), size - index, 1),
    );
  }
  grid.style.setProperty("--size", size);
  grid.replaceChildren(...cells, ...ticks);

  const winCount = allScores.filter((score) => score > 0.5).length;
  grid.ariaLabel = `The later champion took more points in ${winCount} of ${formatCount(allScores.length, "pair")}.`;
  setText(readout, grid.ariaLabel);
  renderLegend(root.querySelector(".legend"), [
    { label: formatScore(0.5 - scoreRange), colour: "--orange", kind: "square" },
    { label: "50%", colour: "--border", kind: "square" },
    { label: `${formatScore(0.5 + scoreRange)} of the points`, colour: "--blue", kind: "square" },
  ]);
  root.querySelector("[data-content]").hidden = false;
  root.querySelector("[data-empty]").hidden = true;
}

/** Display the matrix of `generation`. It is fetched if downsampling left no `details` for it. */
async function showGeneration(generation, details) {
  requestedGeneration = generation;
  details ??= (await fetchPoints(pointsUrl, generation, generation))?.[0]?.details;
  if (generation !== requestedGeneration) return;
  const matrix = details?.champion_matrix;
  if (!matrix) {
    // The next event tries again.
    requestedGeneration = null;
    return showMessage(UNAVAILABLE_TEXT);
  }
  if (matrix.generations.length < 2) return showMessage(SINGLE_CHAMPION_TEXT);
  renderMatrix(matrix);
  chart.draw({ x: matrix.generations, lines: [matrix.ratings] });
}

showMessage(SINGLE_CHAMPION_TEXT);
grid.addEventListener("pointerover", ({ target }) => setText(readout, target.dataset.description ?? grid.ariaLabel));
grid.addEventListener("mouseleave", () => setText(readout, grid.ariaLabel));
document.addEventListener("generations-changed", ({ detail: { numbers, details, position } }) => {
  const generation = details[position].champion_matrix_generation ?? numbers[position];
  if (generation !== requestedGeneration) showGeneration(generation, details[numbers.indexOf(generation)]);
});
