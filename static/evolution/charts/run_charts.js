// The charts of a run's generations. Each is named by `data-chart` in the page.
import { formatNumber } from "../format.js";
import { isRefining, isSpeciating } from "../history.js";
import { Chart } from "./chart.js";
import { PhaseAxis } from "./phase.js";
import { getSpeciesTooltipRows, drawSpecies } from "./species.js";

export const AXES = { number: "Generation", evaluations: "Networks evaluated", seconds: "Seconds" };

const makeBandEdge = (sign) => (point) =>
  point.mean_fitness == null ? null : point.mean_fitness + sign * point.fitness_std;

// One for each weight that evolution/engine/algorithms/es/details.py traces.
const WEIGHT_COLOURS = ["--blue", "--orange", "--green", "--rose"];

const hasTracedWeights = (point) => point.details.weight_means?.length > 0;

/** Returns a function of a point: a traced weight's mean plus `stdCount` standard deviations. */
const makeWeightGetter = (index, stdCount) => ({ details }) =>
  index < details.weight_means.length ? details.weight_means[index] + stdCount * details.weight_stds[index] : null;

// A line shows a point's `field`, or `getValue(point)`. With `isInPhase`, a chart omits the other points.
const CHART_TYPES = {
  fitness: {
    y: "Fitness",
    lines: [
      { field: "best_fitness", label: "Best", colour: "--accent" },
      { field: "mean_fitness", label: "Mean", colour: "--second", width: 1.5 },
    ],
    bands: [{ edges: [makeBandEdge(-1), makeBandEdge(1)], label: "± 1 standard deviation", colour: "--second" }],
    // One outlier's effect on the standard deviation would otherwise flatten the lines.
    maxBandMargin: 0.15,
    getTooltipRows(points, index) {
      const rows = this.lines.map((line) => ({ ...line, value: formatNumber(points[index][line.field]) }));
      return [...rows, { label: "Standard deviation", colour: "--second", kind: "band", value: formatNumber(points[index].fitness_std) }];
    },
  },
  strength: {
    lines: [{ field: "strength", label: "Champion", colour: "--accent", stepped: true }],
  },
  size: {
    y: "Count",
    isCount: true,
    lines: [
      { field: "links", label: "Links", colour: "--accent", stepped: true, width: 1.5 },
      { field: "mean_links", label: "Mean links", colour: "--accent", dash: [4, 3], width: 1.25 },
      { field: "neurons", label: "Hidden neurons", colour: "--second", stepped: true, width: 1.5 },
      { field: "mean_neurons", label: "Mean neurons", colour: "--second", dash: [4, 3], width: 1.25 },
    ],
  },
  threshold: {
    y: "Distance",
    isInPhase: isSpeciating,
    lines: [{ field: "threshold", label: "Threshold", colour: "--second", width: 1.5 }],
  },
  species: {
    y: "Networks",
    isInPhase: isSpeciating,
    isCount: true,
    keys: [
      { label: "Born", colour: "--text", kind: "marker-created" },
      { label: "Extinct", colour: "--text", kind: "marker-extinct" },
    ],
    getTooltipRows: getSpeciesTooltipRows,
    drawOverlay: drawSpecies,
  },
  weights: {
    y: "Weight",
    isInPhase: hasTracedWeights,
    isAlwaysLinear: true,
    legend: [],
    lines: WEIGHT_COLOURS.map((colour, index) => ({ getValue: makeWeightGetter(index, 0), label: `Weight ${index + 1}`, colour, width: 1.5 })),
    bands: WEIGHT_COLOURS.map((colour, index) => ({ edges: [makeWeightGetter(index, -1), makeWeightGetter(index, 1)], colour })),
    getTooltipRows(points, pointIndex) {
      const { weight_means: means, weight_stds: stds } = points[pointIndex].details;
      return means.map((mean, index) => ({ ...this.lines[index], value: `${formatNumber(mean)} ± ${formatNumber(stds[index])}` }));
    },
  },
  // For the evolution strategy's generations that were stored without traced weights.
  variation: {
    y: "Fitness",
    isInPhase: (point) => isRefining(point) && !hasTracedWeights(point),
    lines: [
      { getValue: (point) => (point.mean_fitness == null ? null : Math.abs(point.best_fitness - point.mean_fitness)), label: "Lead of the best", colour: "--accent", width: 1.5 },
      { field: "fitness_std", label: "Standard deviation", colour: "--second", width: 1.5, filled: true },
    ],
  },
};

/** A chart of one of `CHART_TYPES`. The option `species` highlights that species. */
export class RunChart extends Chart {
  points = [];
  phaseAxis = null;

  constructor(root, options = {}) {
    const chartType = { lines: [], bands: [], ...CHART_TYPES[root.dataset.chart] };
    super(root, {
      x: AXES.number,
      y: root.dataset.metricName,
      ...chartType,
      getTooltipRows: chartType.getTooltipRows && ((index) => chartType.getTooltipRows(this.points, index)),
      drawOverlay: (plot) => {
        chartType.drawOverlay?.(plot, this.points, options.species);
        this.phaseAxis?.drawDividers(plot);
      },
      ...options,
    });
  }

  /** Draws generations over `axis`, or hides the chart if none is in its phase. Other options go to `Chart.draw`. */
  show(allPoints, { axis = "number", ...view } = {}) {
    const { lines, bands, isInPhase = () => true, isAlwaysLinear } = this.options;
    this.phaseAxis = new PhaseAxis(allPoints, isInPhase, axis);
    const { points, x, breakIndices } = this.phaseAxis;
    this.points = points;
    if (allPoints.length) this.root.hidden = points.length === 0;
    this.root.classList.toggle("has-axis-breaks", breakIndices.length > 0);
    this.draw({
      x,
      axisMap: breakIndices.length ? this.phaseAxis : null,
      lines: lines.map(({ field, getValue = (point) => point[field] }) => points.map(getValue)),
      bands: bands.map(({ edges }) => edges.map((edge) => points.map(edge))),
      xLabel: AXES[axis],
      getTooltipHeading: (index) => `Generation ${formatNumber(points[index].number)}`,
      yMax: this.root.dataset.chart === "species" ? Math.max(1, ...points.map((point) => point.population)) : null,
      ...view,
      log: view.log && !isAlwaysLinear,
    });
  }
}
