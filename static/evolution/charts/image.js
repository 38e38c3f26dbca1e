// Saves a chart as a PNG with its title, legend and background.
import { createElement } from "../dom.js";
import { drawSpeciesMarker } from "./species.js";
import { getFont, resolveCssValue } from "./theme.js";

const MARGIN = 16;
const LINE_HEIGHT = 20;
const SWATCH_WIDTH = 18;
const SWATCH_HEIGHT = 12;

/** Downloads the `source` canvas below `title` and a legend of `keys`. */
export function saveImage(source, title, keys) {
  const ratio = devicePixelRatio;
  const canvas = createElement("canvas");
  const ctx = canvas.getContext("2d");
  const width = source.width / ratio;
  const legend = layOutLegend(ctx, keys, width);
  const top = MARGIN + LINE_HEIGHT * (2.4 + (legend.at(-1)?.row ?? -1));
  canvas.width = source.width + 2 * MARGIN * ratio;
  canvas.height = source.height + (top + MARGIN) * ratio;

  ctx.fillStyle = resolveCssValue("--surface");
  ctx.fillRect(0, 0, canvas.width, canvas.height);
  ctx.drawImage(source, MARGIN * ratio, Math.round(top * ratio));
  ctx.scale(ratio, ratio);
  ctx.textBaseline = "top";
  ctx.fillStyle = resolveCssValue("--text");
  ctx.font = getFont(15, 650);
  ctx.fillText(title, MARGIN, MARGIN, width);
  ctx.font = getFont();
  for (const { x, row, ...key } of legend) {
    const y = MARGIN + LINE_HEIGHT * (row + 1.2);
    ctx.fillStyle = resolveCssValue("--text");
    ctx.fillText(key.label, MARGIN + x + SWATCH_WIDTH + 4, y);
    drawSwatch(ctx, key, MARGIN + x, y + SWATCH_HEIGHT / 2);
  }

  const link = createElement("a");
  link.download = `${title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80)}.png`;
  link.href = canvas.toDataURL();
  link.click();
}

/** Draws a key's sample, as in the page's legend, from `left` and centred on `middle`. */
function drawSwatch(ctx, { colour, kind, dash = [], width = 2 }, left, middle) {
  ctx.save();
  ctx.fillStyle = ctx.strokeStyle = resolveCssValue(colour);
  if (kind === "band") {
    ctx.globalAlpha = 0.25;
    ctx.fillRect(left, middle - SWATCH_HEIGHT / 2, SWATCH_WIDTH, SWATCH_HEIGHT);
  } else if (kind.startsWith("marker")) {
    drawSpeciesMarker(ctx, left + SWATCH_WIDTH / 2, middle, kind === "marker-created", 1);
  } else {
    ctx.lineWidth = Math.max(width, 2);
    ctx.setLineDash(dash);
    ctx.beginPath();
    ctx.moveTo(left, middle);
    ctx.lineTo(left + SWATCH_WIDTH, middle);
    ctx.stroke();
  }
  ctx.restore();
}

/** Returns the keys with their `x` offset and `row`, wrapped at `width` pixels. */
function layOutLegend(ctx, keys, width) {
  ctx.font = getFont();
  let [nextX, row] = [0, 0];
  return keys.map((key) => {
    const keyWidth = SWATCH_WIDTH + ctx.measureText(key.label).width + MARGIN;
    if (nextX > 0 && nextX + keyWidth > width) [nextX, row] = [0, row + 1];
    const x = nextX;
    nextX += keyWidth;
    return { ...key, x, row };
  });
}
