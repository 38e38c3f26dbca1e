// Species sizes stacked over time, the oldest at the bottom (Langhoff, Figures 10 and 15).
import { formatNumber } from "../format.js";
import { getSpeciesIds } from "../history.js";
import { OTHER_SPECIES, getSpeciesColour, getSpeciesName } from "../species_colour.js";
import { resolveCssValue } from "./theme.js";

const MAX_TOOLTIP_ROWS = 8;
// Limits the markers to one for this many pixels of width. The species with the largest areas get them.
const PIXELS_PER_MARKER = 20;

/** Returns the tooltip rows for the largest species of `points[index]`. */
export function getSpeciesTooltipRows(points, index) {
  const sizes = points[index].species_sizes.toSorted((a, b) => b[1] - a[1]).slice(0, MAX_TOOLTIP_ROWS);
  const rows = sizes.map(([speciesId, size]) => ({
    label: getSpeciesName(speciesId),
    colour: getSpeciesColour(speciesId),
    kind: "dot",
    value: formatNumber(size),
  }));
  const omittedCount = points[index].species_count - rows.length;
  return omittedCount > 0 ? [...rows, { label: `and ${omittedCount} more`, colour: "transparent", value: "" }] : rows;
}

/** Returns each species' ribbon as [index, bottom, top] triples, and a marker for each end of a ribbon. */
export function stackSpecies(points) {
  const ribbons = new Map();
  const markers = [];
  const sizes = points.map((point) => new Map(point.species_sizes));
  sizes.forEach((current, index) => {
    const [before = current, after = current] = [sizes[index - 1], sizes[index + 1]];
    // Neighbours' species are stacked with no height, so that each ribbon tapers to a tip.
    const speciesIds = [...new Set([...before.keys(), ...current.keys(), ...after.keys()])].sort((a, b) => a - b);
    const livingIds = getSpeciesIds(points[index]);
    let bottom = 0;
    for (const speciesId of speciesIds) {
      const top = bottom + (current.get(speciesId) ?? 0);
      if (!ribbons.has(speciesId)) ribbons.set(speciesId, []);
      ribbons.get(speciesId).push([index, bottom, top]);
      // A species without a ribbon may still be alive inside the merged ribbon of small species.
      const isAbsent = !livingIds.has(speciesId) && speciesId !== OTHER_SPECIES;
      if (isAbsent) markers.push({ speciesId, index, height: top, isCreation: after.has(speciesId) });
      bottom = top;
    }
  });
  return { ribbons, markers };
}

/** Draws the stacked ribbons. If `highlightedId` is given, the other species are dimmed. */
export function drawSpecies(plot, points, highlightedId) {
  const { ctx, bbox } = plot;
  const xs = plot.data[0].map((x) => plot.valToPos(x, "x", true));
  const toCanvasY = (size) => plot.valToPos(size, "y", true);
  const { ribbons, markers } = stackSpecies(points);
  // A single generation is drawn across the whole chart.
  const isSingle = xs.length === 1;

  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, 0, bbox.width, ctx.canvas.height);
  ctx.clip();
  ctx.setLineDash([]);
  for (const [speciesId, ribbon] of ribbons) {
    ctx.beginPath();
    for (const [index, bottom] of ribbon) ctx.lineTo(xs[index], toCanvasY(bottom));
    if (isSingle) for (const edge of ribbon[0].slice(1)) ctx.lineTo(bbox.left + bbox.width, toCanvasY(edge));
    for (const [index, , top] of ribbon.toReversed()) ctx.lineTo(xs[index], toCanvasY(top));
    ctx.fillStyle = getSpeciesColour(speciesId);
    ctx.globalAlpha = highlightedId === undefined || highlightedId === speciesId ? 1 : 0.16;
    ctx.fill();
  }
  ctx.globalAlpha = 1;
  const getArea = (ribbon) => ribbon.reduce((sum, [, bottom, top]) => sum + top - bottom, 0);
  const areas = new Map([...ribbons].map(([speciesId, ribbon]) => [speciesId, getArea(ribbon)]));
  const visibleMarkers = markers.filter(({ speciesId }) => (highlightedId ?? speciesId) === speciesId);
  visibleMarkers.sort((a, b) => areas.get(b.speciesId) - areas.get(a.speciesId));
  for (const { index, height, isCreation } of visibleMarkers.slice(0, bbox.width / devicePixelRatio / PIXELS_PER_MARKER)) {
    drawSpeciesMarker(ctx, xs[index], toCanvasY(height), isCreation);
  }
  ctx.restore();
}

/** Draws a ring for a species' creation or a cross for its extinction, at `scale` canvas units a pixel. */
export function drawSpeciesMarker(ctx, x, y, isCreation, scale = devicePixelRatio) {
  const size = 3 * scale;
  ctx.beginPath();
  if (isCreation) ctx.arc(x, y, size, 0, 2 * Math.PI);
  for (const side of isCreation ? [] : [-size, size]) {
    ctx.moveTo(x - side, y - size);
    ctx.lineTo(x + side, y + size);
  }
  ctx.fillStyle = resolveCssValue("--surface");
  ctx.strokeStyle = resolveCssValue("--text");
  ctx.lineWidth = 1.25 * scale;
  ctx.fill();
  ctx.stroke();
}
