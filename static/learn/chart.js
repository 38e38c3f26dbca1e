// The line chart of templates/learn/chart.html, with labelled markers.
import { Chart } from "../evolution/charts/chart.js";
import { getFont, resolveCssValue } from "../evolution/charts/theme.js";

const MARKER_RADIUS = 9;

export class FigureChart extends Chart {
  constructor(root) {
    const labels = root.dataset.lines.split(",");
    super(root, {
      x: root.dataset.x,
      y: root.dataset.y,
      // The last line is the result, and any before it are its inputs.
      lines: labels.map((label, index) => (index === labels.length - 1 ? { label, colour: "--accent" } : { label, colour: "--second", dash: [4, 3] })),
      drawOverlay: (plot) => drawMarkers(plot, this.data.markers ?? []),
      onZoom: () => {},
    });
  }
}

/** Draws a ring for each position among `markers`, with the labels of all that are there. */
function drawMarkers(plot, markers) {
  const { ctx } = plot;
  ctx.save();
  ctx.setLineDash([]);
  Object.assign(ctx, { font: getFont(10 * devicePixelRatio, 700), textAlign: "center", textBaseline: "middle", lineWidth: 1.5 * devicePixelRatio });
  for (const { x, y } of markers) {
    const label = markers.filter((other) => other.x === x && other.y === y).map((other) => other.label).join("");
    const position = [plot.valToPos(x, "x", true), plot.valToPos(y, "y", true)];
    ctx.beginPath();
    ctx.arc(...position, MARKER_RADIUS * devicePixelRatio, 0, 2 * Math.PI);
    ctx.fillStyle = resolveCssValue("--surface");
    ctx.fill();
    ctx.fillStyle = ctx.strokeStyle = resolveCssValue("--text");
    ctx.stroke();
    ctx.fillText(label, ...position);
  }
  ctx.restore();
}
