// The run page's charts, with the x axis, scale and zoom that they share.
import { RunChart } from "../charts/run_charts.js";
import { fetchPoints, findFloorIndex } from "../history.js";

export class ChartGroup {
  /** [first, last] in generations, so that it is independent of the x axis. Null shows all. */
  #zoomRange = null;
  #zoomedPoints = null;
  #allPoints = [];
  #renderedState = [];

  constructor(root, onChange) {
    this.pointsUrl = root.dataset.pointsUrl;
    this.onChange = onChange;
    this.getControl = (name) => root.querySelector(`[data-view="${name}"]`);
    const onZoom = (range) => this.#setZoom(range && this.#toGenerationRange(range));
    const figures = [...root.querySelectorAll("[data-run-chart] > .chart")];
    this.charts = figures.map((figure) => new RunChart(figure, { onZoom, group: "run" }));

    this.getControl("axis").onchange = this.getControl("log").onchange = onChange;
    this.getControl("reset").onclick = () => this.#setZoom(null);
  }

  get points() {
    return this.#zoomedPoints ?? this.#allPoints;
  }

  /** The field of a point that is on the x axis. */
  get axis() {
    return this.getControl("axis").value;
  }

  /** Halve the visible range around `generation`, for keyboards and touch screens. */
  zoomAround(generation) {
    const [first, last] = [this.points[0].number, this.points.at(-1).number];
    this.#setZoom([Math.floor((first + generation) / 2), Math.ceil((generation + last) / 2)]);
  }

  /** Reset the zoom if it excludes `generation`. */
  revealGeneration(generation) {
    const range = this.#zoomRange;
    if (range && (generation < range[0] || generation > range[1])) this.#setZoom(null);
  }

  render({ points, emptyText }) {
    this.#allPoints = points;
    const log = this.getControl("log").checked;
    const state = [this.points, this.axis, log, emptyText];
    if (state.every((value, index) => value === this.#renderedState[index])) return;
    this.#renderedState = state;
    this.getControl("reset").disabled = !this.#zoomRange;
    for (const chart of this.charts) chart.show(this.points, { axis: this.axis, log, empty: emptyText });
  }

  /** Dim every chart to the right of `point`. Null dims nothing. */
  dimAfter(point) {
    for (const chart of this.charts) chart.dimAfter(point?.[this.axis]);
  }

  #toGenerationRange([low, high]) {
    const { points, axis } = this;
    const first = points[Math.max(0, findFloorIndex(points, axis, low))];
    const last = points[findFloorIndex(points, axis, high) + 1] ?? points.at(-1);
    return first ? [first.number, last.number] : null;
  }

  /** Zoom with the points at hand, then replace them with the range's own, denser points. */
  async #setZoom(range) {
    this.#zoomRange = range;
    this.#zoomedPoints = range && this.points.filter(({ number }) => number >= range[0] && number <= range[1]);
    if (this.#zoomedPoints?.length === 0) this.#zoomRange = this.#zoomedPoints = null;
    this.onChange();
    const fetchedPoints = this.#zoomRange && (await fetchPoints(this.pointsUrl, ...range));
    if (!fetchedPoints?.length || range !== this.#zoomRange) return;
    this.#zoomedPoints = fetchedPoints;
    this.onChange();
  }
}
