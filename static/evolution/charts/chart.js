// A line chart in the markup of templates/evolution/chart.html.
import uPlot from "../../vendor/uplot/uPlot.esm.js";
import { createElement, setText } from "../dom.js";
import { formatNumber, formatTick } from "../format.js";
import { buildAxisOptions, buildSeriesOptions, getLinearTicks, INTEGER_TICK_STEPS, LogScale, padRange, TICK_STEPS } from "./axes.js";
import { saveImage } from "./image.js";
import { renderLegend, Tooltip } from "./legend.js";
import { darkModeQuery } from "./theme.js";

export class Chart {
  /** The arguments of `draw` so far, merged. */
  data = { x: [], lines: [], bands: [] };
  #logScale = null;
  #dimOverlay = createElement("div", "dim-overlay");
  #dimmedFromX = null;

  /**
   * `x` and `y` name the axes.
   * `lines`: {label, colour, width?, dash?, stepped?, filled?}, with a colour such as "--accent".
   * `bands`: {label?, colour}. `keys`: further entries for the legend, or `legend`: all of them.
   * `maxBandMargin`: bands widen the y axis by at most this fraction of the lines' range, and are clipped there.
   * `isCount`: the y axis starts at zero and has integer ticks.
   * `getTooltipRows(index)` replaces the tooltip's rows, and `drawOverlay(plot)` draws over the curves.
   * `onZoom([low, high] | null)` handles a drag or double click. Without it the chart zooms itself.
   * Charts of one `group` share their cursor.
   */
  constructor(root, options) {
    this.root = root;
    this.options = { lines: [], bands: [], keys: [], onZoom: (range) => this.draw({ range }), ...options };
    const { lines, bands, keys } = this.options;
    const area = root.querySelector(".plot");
    const getSize = () => ({ width: area.clientWidth, height: area.clientHeight });
    this.plot = new uPlot({ ...getSize(), ...this.#buildPlotOptions() }, [], area);
    this.plot.over.append(this.#dimOverlay);
    this.tooltip = new Tooltip(this.plot.over);
    this.#dimOverlay.hidden = true;

    const legend = this.options.legend ?? [
      ...lines.map((line) => ({ ...line, kind: line.dash ? "dashed" : "line" })),
      ...bands.filter((band) => band.label).map((band) => ({ ...band, kind: "band" })),
      ...keys,
    ];
    renderLegend(root.querySelector(".legend"), legend);
    root.querySelector("[data-save]")?.addEventListener("click", () => {
      const title = [root, document].map((scope) => scope.querySelector("h1, h2").textContent.trim());
      saveImage(this.plot.ctx.canvas, title.join(" · "), legend);
    });
    new ResizeObserver(() => area.clientWidth && this.plot.setSize(getSize())).observe(area);
    darkModeQuery.addEventListener("change", () => this.plot.redraw());
  }

  /**
   * `x`: ascending values; `lines`: an array for each line; `bands`: [lows, highs] for each band.
   * Optional: `range` of x, `log`, `xLabel`, `getTooltipHeading(index)` for the tooltip, `empty` text,
   * and `axisMap` with `toValue(x)` and `toPosition(value)`, if `x` are positions on an axis that skips values.
   * Omitted properties keep their values, so a zoom persists while the data overlaps it.
   */
  draw(changes) {
    const { x, lines, bands, log, empty } = Object.assign(this.data, changes);
    // A zoom that has no data in it, as after a change of champion, would leave the chart blank.
    this.data.range &&= snapRangeToData(x, this.data.range);
    const values = lines.flat();
    this.#logScale = log && lines.length ? new LogScale(values) : null;
    // On a log scale, a band that dips below zero would compress the lines, so it is clipped.
    const floor = this.#logScale ? values.reduce((a, b) => Math.min(a, b ?? a), Infinity) : -Infinity;
    const transform = (value) => (value == null ? null : this.#logScale.transform(Math.max(value, floor)));
    const columns = [...bands.flat(), ...lines].map((column) => (this.#logScale ? column.map(transform) : column));
    this.plot.setData([x, ...columns]);

    const note = this.root.querySelector(".plot-note");
    note.hidden = x.length > 0;
    if (empty) setText(note, empty);
  }

  /** Dims the chart to the right of `x`, for a replay. Null dims nothing. */
  dimAfter(x) {
    this.#dimmedFromX = x;
    const left = x == null ? Infinity : this.plot.valToPos(this.data.axisMap?.toPosition(x) ?? x, "x");
    this.#dimOverlay.hidden = !(left <= this.plot.over.clientWidth + 1);
    this.#dimOverlay.style.left = `${Math.max(left, 0)}px`;
  }

  #buildPlotOptions() {
    const { y, lines, bands, isCount, group, drawOverlay, onZoom } = this.options;
    const hasIntegerX = () => this.data.x.every(Number.isInteger);
    const isSyncedEvent = (type) => Boolean(group) && !this.data.axisMap && ["mousemove", "mouseleave"].includes(type);
    const yAxis = buildAxisOptions(y, { space: 28, ...(isCount && { incrs: INTEGER_TICK_STEPS }) });
    return {
      ...buildSeriesOptions(lines, bands),
      padding: [8, 14, 0, 0],
      legend: { show: false },
      scales: {
        x: { time: false, range: () => this.#getXRange() },
        y: { range: (plot, low, high) => this.#getYRange(plot, low, high) },
      },
      axes: [
        buildAxisOptions(this.options.x && (() => this.data.xLabel ?? this.options.x), {
          size: 26,
          space: 52,
          incrs: () => (hasIntegerX() ? INTEGER_TICK_STEPS : TICK_STEPS),
          values: (_, splits) => splits.map((split) => formatTick(this.#toValue(split))),
        }),
        {
          ...yAxis,
          size: (_, labels) => Math.max(38, 10 + 7 * Math.max(0, ...(labels ?? []).map((label) => label.length))),
          splits: (_, __, low, high, step) => this.#logScale?.getTicks(low, high) ?? getLinearTicks(step, low, high),
          values: (_, splits) => splits.map((split) => formatTick(this.#logScale?.invert(split) ?? split)),
        },
      ],
      cursor: {
        y: false,
        points: { show: false },
        drag: { setScale: false, dist: 6 },
        sync: { key: group, filters: { pub: isSyncedEvent, sub: isSyncedEvent } },
        bind: { dblclick: () => () => onZoom(null) },
      },
      hooks: {
        draw: [(plot) => drawOverlay?.(plot), () => this.dimAfter(this.#dimmedFromX)],
        setCursor: [() => this.#updateTooltip()],
        setSelect: [() => this.#zoomToSelection()],
      },
    };
  }

  #toValue(x) {
    return this.data.axisMap?.toValue(x) ?? x;
  }

  #getXRange() {
    const { x, range } = this.data;
    const [low, high] = range ?? [x[0] ?? 0, x.at(-1) ?? 1];
    return [low, high > low ? high : low + 1];
  }

  #getYRange(plot, low, high) {
    const { isCount, bands, maxBandMargin } = this.options;
    if (isCount && !this.#logScale) return [0, this.data.yMax ?? 1.08 * (high || 1)];
    if (maxBandMargin == null || low == null) return padRange(low, high);
    const extremes = plot.series.slice(1 + 2 * bands.length).flatMap((line) => [line.min, line.max]);
    const [lineMin, lineMax] = [Math.min(...extremes), Math.max(...extremes)];
    const margin = maxBandMargin * (lineMax - lineMin);
    return padRange(Math.max(low, lineMin - margin), Math.min(high, lineMax + margin));
  }

  #zoomToSelection() {
    const { left, width } = this.plot.select;
    this.plot.setSelect({ left: 0, width: 0, top: 0, height: 0 }, false);
    if (width > 0) this.options.onZoom([left, left + width].map((pixel) => this.#toValue(this.plot.posToVal(pixel, "x"))));
  }

  #updateTooltip() {
    const { idx: index, left } = this.plot.cursor;
    const { x, lines, getTooltipHeading } = this.data;
    if (x[index] == null || !this.plot.over.matches(":hover")) return this.tooltip.hide();
    const rows =
      this.options.getTooltipRows?.(index) ??
      this.options.lines.map((line, lineIndex) => ({ ...line, value: formatNumber(lines[lineIndex][index]) }));
    this.tooltip.show(left, getTooltipHeading?.(index) ?? `${this.options.x}: ${formatNumber(x[index])}`, rows);
  }
}

/** Widens `range` to the nearest values of the ascending `x`. Returns null if it lies outside them. */
function snapRangeToData(x, [low, high]) {
  if (!(low < x.at(-1) && high > x[0])) return null;
  return [x.findLast((value) => value <= low) ?? x[0], x.find((value) => value >= high) ?? x.at(-1)];
}
