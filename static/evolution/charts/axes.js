// Axes, scales and series, as uPlot options.
import uPlot from "../../vendor/uplot/uPlot.esm.js";
import { formatTick } from "../format.js";
import { getFont, resolveCssValue, withOpacity } from "./theme.js";

const MAX_LOG_DECADES = 12;
const LOG_TICK_COUNT = 6;

export const TICK_STEPS = Array.from({ length: 22 }, (_, index) => index - 6).flatMap((power) =>
  [1, 2, 5].map((step) => Number(`${step}e${power}`)),
);
export const INTEGER_TICK_STEPS = TICK_STEPS.filter(Number.isInteger);

/** Returns the options of an axis in the site's theme. */
export function buildAxisOptions(label, overrides) {
  return {
    label: label || undefined,
    labelSize: 18,
    labelFont: getFont(12, 500),
    font: getFont(),
    stroke: () => resolveCssValue("--muted"),
    grid: { stroke: () => withOpacity("--border", 0.6), width: 1 },
    ticks: { show: false },
    values: (_, splits) => splits.map(formatTick),
    ...overrides,
  };
}

/** Returns the `series` and `bands` options. The columns are x, each band's two edges, then the lines. */
export function buildSeriesOptions(lines, bands) {
  const edge = { stroke: "transparent", width: 0, points: { show: false } };
  const buildLine = ({ colour, width = 2, dash, stepped, filled }) => ({
    stroke: () => resolveCssValue(colour),
    fill: filled ? () => withOpacity(colour, 0.1) : undefined,
    width,
    dash: dash?.map((length) => length * devicePixelRatio),
    paths: stepped ? uPlot.paths.stepped({ align: 1 }) : undefined,
    // A single point has no line segment, so it needs a marker.
    points: { show: (plot) => plot.data[0].length === 1, size: 7, fill: () => resolveCssValue(colour) },
  });
  return {
    series: [{}, ...bands.flatMap(() => [{ ...edge }, { ...edge }]), ...lines.map(buildLine)],
    bands: bands.map(({ colour }, index) => ({
      series: [2 * index + 2, 2 * index + 1],
      fill: () => withOpacity(colour, 0.16),
    })),
  };
}

/** Returns [low, high] with a margin at both ends. */
export function padRange(low, high) {
  if (low == null) return [0, 1];
  const margin = 0.07 * Math.max(high - low, 1e-6 * Math.abs(high)) || 0.5;
  if (low === high && low !== 0) return [low - Math.abs(low) / 10, high + Math.abs(high) / 10];
  return [low - margin, high + margin];
}

/** Returns the multiples of `step` from `low` to `high`. */
export function getLinearTicks(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

const roundToPowerOfTen = (value) => Math.sign(value) * Number(`1e${Math.round(Math.log10(Math.abs(value) || 1))}`);
const makeRounder = (digits) => (value) => Number(value.toPrecision(digits));
const ROUNDERS = [roundToPowerOfTen, ...[1, 2, 3, 4, 6].map(makeRounder)];

/** A symmetric logarithmic (asinh) scale, since fitness may be zero or negative. */
export class LogScale {
  constructor(values) {
    const magnitudes = values.filter(Boolean).map(Math.abs);
    const min = magnitudes.reduce((a, b) => Math.min(a, b), Infinity);
    const max = magnitudes.reduce((a, b) => Math.max(a, b), 0);
    this.minMagnitude = magnitudes.length ? Math.max(min, max / 10 ** MAX_LOG_DECADES) : 1;
    this.hasNegativeValues = values.some((value) => value < 0);
    // asinh is linear below this magnitude and logarithmic above it, where the values are.
    this.linearWidth = this.minMagnitude / 5;
  }

  transform = (value) => (value == null ? null : Math.asinh(value / this.linearWidth));

  invert = (position) => makeRounder(8)(Math.sinh(position) * this.linearWidth);

  /** Returns the positions of the roundest values that give at least three ticks in [low, high]. */
  getTicks(low, high) {
    const step = (high - low) / (LOG_TICK_COUNT - 1);
    const evenlySpaced = Array.from({ length: LOG_TICK_COUNT }, (_, index) => this.invert(low + step * index));
    const isNearZero = (value) => (this.hasNegativeValues ? Math.abs(value) : value) < this.minMagnitude / 2;
    const targets = evenlySpaced.map((value) => (isNearZero(value) ? 0 : value));
    const isInRange = (position) => position >= low && position <= high;
    const candidates = ROUNDERS.map((round) => [...new Set(targets.map(round))].map(this.transform).filter(isInRange));
    return candidates.find((positions) => positions.length >= 3) ?? candidates.at(-1);
  }
}
