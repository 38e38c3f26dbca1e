// A network's decision boundary, over the points that it should separate.
import { renderLegend } from "../evolution/charts/legend.js";
import { darkModeQuery, resolveCssValue } from "../evolution/charts/theme.js";
import { formatTick } from "../evolution/format.js";

const SIZE = 300;
const CLASS_COLOURS = ["--orange", "--blue"];
const MAX_OPACITY = 0.3;
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
// With at most this many points, markers are drawn at twice the size.
const MAX_LARGE_MARKERS = 10;

function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS(SVG_NAMESPACE, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Draw one pixel per grid point. The browser interpolates when it scales the canvas. */
function drawHeatmap(canvas, field) {
  canvas.width = canvas.height = field.length;
  const context = canvas.getContext("2d");
  field.toReversed().forEach((outputs, row) =>
    outputs.forEach((output, column) => {
      context.fillStyle = resolveCssValue(CLASS_COLOURS[Math.round(output)]);
      context.globalAlpha = MAX_OPACITY * Math.abs(2 * output - 1);
      context.fillRect(column, row, 1, 1);
    }),
  );
}

/** Return the contour at `level` as segments between [column, row] positions (marching squares). */
function computeContour(grid, level) {
  const segments = [];
  for (let row = 0; row + 1 < grid.length; row++) {
    for (let column = 0; column + 1 < grid[row].length; column++) {
      const corners = [[column, row], [column + 1, row], [column + 1, row + 1], [column, row + 1]];
      const crossings = corners.flatMap((start, side) => findCrossings(grid, level, start, corners[(side + 1) % 4]));
      while (crossings.length) segments.push(crossings.splice(0, 2));
    }
  }
  return segments;
}

function findCrossings(grid, level, [x0, y0], [x1, y1]) {
  const [startValue, endValue] = [grid[y0][x0], grid[y1][x1]];
  if (startValue > level === endValue > level) return [];
  const fraction = (level - startValue) / (endValue - startValue);
  return [[x0 + fraction * (x1 - x0), y0 + fraction * (y1 - y0)]];
}

function createContourPath(className, field, level) {
  const cellSize = SIZE / (field.length - 1);
  const formatPosition = ([column, row]) => `${(column * cellSize).toFixed(1)} ${(SIZE - row * cellSize).toFixed(1)}`;
  const segments = computeContour(field, level).map(([start, end]) => `M${formatPosition(start)}L${formatPosition(end)}`);
  return createSvgElement("path", { class: className, d: segments.join("") });
}

/** The classes differ in shape as well as colour, for colour-blind readers. */
function createMarkers(x, y, classIndex, isWrong, scale) {
  const halfSide = 2.8 * scale;
  const marker = classIndex
    ? createSvgElement("circle", { class: "point blue", cx: x, cy: y, r: 3.2 * scale })
    : createSvgElement("rect", { class: "point orange", x: x - halfSide, y: y - halfSide, width: 2 * halfSide, height: 2 * halfSide });
  return isWrong ? [marker, createSvgElement("circle", { class: "wrong", cx: x, cy: y, r: 6 * scale })] : [marker];
}

/**
 * Draw the data of `PlanarTask.get_visualization_data` in the templates/tasks/plane.html within `root`.
 * `neuron_fields` optionally has a grid of weighted sums for each hidden neuron.
 */
export function renderPlane(root, { axes: [xAxis, yAxis], classes, points, field, neuron_fields: neuronFields = [] }) {
  const [canvas, svg] = root.querySelector(".plane").children;
  const markerScale = points.length <= MAX_LARGE_MARKERS ? 2 : 1;
  const normalize = ({ range: [low, high] }, value) => (value - low) / (high - low);
  const scaleX = (value) => SIZE * normalize(xAxis, value);
  const scaleY = (value) => SIZE * (1 - normalize(yAxis, value));
  drawHeatmap(canvas, field);
  darkModeQuery.onchange = () => drawHeatmap(canvas, field);
  svg.replaceChildren(
    ...xAxis.ticks.map((value) => createSvgElement("text", { x: scaleX(value), y: SIZE + 12 }, formatTick(value))),
    ...yAxis.ticks.map((value) => createSvgElement("text", { class: "y-tick", x: -5, y: scaleY(value) }, formatTick(value))),
    createSvgElement("text", { x: SIZE / 2, y: SIZE + 28 }, xAxis.name),
    createSvgElement("text", { transform: `translate(-36 ${SIZE / 2}) rotate(-90)` }, yAxis.name),
    ...neuronFields.map((sums) => createContourPath("neuron-boundary", sums, 0)),
    createContourPath("boundary", field, 0.5),
    ...points.flatMap(([x, y, classIndex, isWrong]) => createMarkers(scaleX(x), scaleY(y), classIndex, isWrong, markerScale)),
  );
  const wrongCount = points.filter(([, , , isWrong]) => isWrong).length;
  renderLegend(root.querySelector(".legend"), [
    ...classes.map((label, index) => ({ label, colour: CLASS_COLOURS[index], kind: index ? "dot" : "square" })),
    { label: `${wrongCount} of ${points.length} wrong`, colour: "--text", kind: "ring" },
  ]);
}
