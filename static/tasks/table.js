// A network on a table's test rows: its score, and a confusion matrix or a residual plot.
import { Chart } from "../evolution/charts/chart.js";
import { resolveCssValue } from "../evolution/charts/theme.js";
import { createElement, setText } from "../evolution/dom.js";
import { formatNumber } from "../evolution/format.js";
import { followVisualizationData } from "../evolution/visualization.js";

const POINT_RADIUS_PX = 2.5;

const root = document.querySelector("[data-table]");
const confusionFigure = root.querySelector("[data-confusion]");
const residualFigure = root.querySelector('[data-chart="residuals"]');
// Ties round to even, as on the server.
const percentFormat = new Intl.NumberFormat("en", { minimumFractionDigits: 1, maximumFractionDigits: 1, roundingMode: "halfEven" });
let residualChart = null;

function renderScores({ score, baseline, confusion }) {
  const [metric, baselineName, unit] = confusion
    ? ["accuracy", "Always the most frequent class", "%"]
    : ["error (RMSE)", "Always the mean", ""];
  const formatScore = (value) => (confusion ? percentFormat.format(value) : formatNumber(value)) + unit;
  setText(root.querySelector("[data-metric]"), metric);
  setText(root.querySelector("[data-score]"), formatScore(score));
  setText(root.querySelector("[data-baseline-name]"), baselineName);
  setText(root.querySelector("[data-baseline]"), formatScore(baseline));
}

function createHeader(text, properties) {
  return Object.assign(createElement("th", "", createElement("span", "", text)), { title: text, ...properties });
}

function createRow(name, counts, actualIndex) {
  const total = counts.reduce((sum, count) => sum + count);
  const cells = counts.map((count, predictedIndex) => {
    const cell = createElement("td", count && (predictedIndex === actualIndex ? "correct" : "wrong"), formatNumber(count));
    cell.style.setProperty("--fraction", count / (total || 1));
    return cell;
  });
  return createElement("tr", "", createHeader(name, { scope: "row" }), ...cells);
}

function renderConfusion({ target, classes, confusion }) {
  const { tHead, tBodies } = confusionFigure.querySelector("table");
  const rowAxis = createHeader(`Actual ${target}`, { scope: "col", rowSpan: 2, className: "axis" });
  const columnAxis = createHeader(`Predicted ${target}`, { scope: "colgroup", colSpan: classes.length, className: "axis" });
  tHead.replaceChildren(
    createElement("tr", "", rowAxis, columnAxis),
    createElement("tr", "", ...classes.map((name) => createHeader(name, { scope: "col" }))),
  );
  tBodies[0].replaceChildren(...confusion.map((counts, index) => createRow(classes[index], counts, index)));
}

function drawPoints(plot) {
  const { ctx, data: [predicted = [], residuals] } = plot;
  const { min, max } = plot.scales.x;
  ctx.save();
  ctx.fillStyle = resolveCssValue("--blue");
  ctx.globalAlpha = 0.65;
  predicted.forEach((value, index) => {
    if (value < min || value > max) return;
    ctx.beginPath();
    ctx.arc(plot.valToPos(value, "x", true), plot.valToPos(residuals[index], "y", true), POINT_RADIUS_PX * devicePixelRatio, 0, 2 * Math.PI);
    ctx.fill();
  });
  ctx.restore();
}

function renderResiduals({ target, residuals }) {
  residualChart ??= new Chart(residualFigure, {
    x: `Predicted ${target}`,
    y: "Actual − predicted",
    // The first line only sets the range and the tooltip: `drawPoints` draws its values.
    lines: [
      { label: "Residual", colour: "--blue", width: 0 },
      { label: "No error", colour: "--muted", width: 1 },
    ],
    drawOverlay: drawPoints,
  });
  const points = residuals.toSorted(([a], [b]) => a - b);
  residualChart.draw({
    x: points.map(([predicted]) => predicted),
    lines: [points.map(([, residual]) => residual), points.map(() => 0)],
  });
}

followVisualizationData(root, (data) => {
  confusionFigure.hidden = !data.confusion;
  residualFigure.hidden = !data.residuals;
  renderScores(data);
  (data.confusion ? renderConfusion : renderResiduals)(data);
});
