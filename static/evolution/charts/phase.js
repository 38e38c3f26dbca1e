// The generations of one phase of a run, on an x axis that skips those of the other phases.
import { resolveCssValue } from "./theme.js";

// Closer dividers would hide the chart.
const MIN_DIVIDER_SPACING = 12;

export class PhaseAxis {
  /** The points of the phase. */
  points = [];
  /** Each one's position: its value of `field`, less the skipped intervals before it. */
  x = [];
  /** The index of the first point after each skipped interval. */
  breakIndices = [];
  #field;

  constructor(allPoints, isInPhase, field) {
    this.#field = field;
    let skipped = 0;
    let previous;
    allPoints.forEach((point, index) => {
      if (!isInPhase(point)) return;
      if (previous && previous !== allPoints[index - 1]) {
        skipped += allPoints[index - 1][field] - previous[field];
        this.breakIndices.push(this.points.length);
      }
      this.points.push(point);
      this.x.push(point[field] - skipped);
      previous = point;
    });
  }

  /** Returns the value of `field` at position `x`. */
  toValue(x) {
    const index = this.breakIndices.findLast((breakIndex) => this.x[breakIndex - 1] < x);
    return index === undefined ? x : x + this.points[index][this.#field] - this.x[index];
  }

  /** Returns the position of a value of `field`. A skipped value lies where its interval starts. */
  toPosition(value) {
    const index = this.breakIndices.findLast((breakIndex) => this.points[breakIndex - 1][this.#field] < value);
    return index === undefined ? value : Math.max(this.x[index - 1], value - this.points[index][this.#field] + this.x[index]);
  }

  /** Draws a dashed line at each skipped interval. */
  drawDividers(plot) {
    const { ctx, bbox } = plot;
    if (this.breakIndices.length * MIN_DIVIDER_SPACING * devicePixelRatio > bbox.width) return;
    ctx.save();
    ctx.beginPath();
    for (const index of this.breakIndices) {
      const x = plot.valToPos(this.x[index - 1], "x", true);
      ctx.moveTo(x, bbox.top);
      ctx.lineTo(x, bbox.top + bbox.height);
    }
    ctx.setLineDash([3 * devicePixelRatio, 3 * devicePixelRatio]);
    Object.assign(ctx, { strokeStyle: resolveCssValue("--text"), lineWidth: devicePixelRatio });
    ctx.stroke();
    ctx.restore();
  }
}
