// The comparison's chart: a median and a band for each group.
import { Chart } from "./charts/chart.js";
import { getFont, resolveCssValue } from "./charts/theme.js";
import "./query_form.js";

const { x, y, grid, groups, budget } = JSON.parse(document.getElementById("comparison").textContent);

const getGroupColour = (index) => `oklch(0.64 0.16 ${(275 + index * 137.5) % 360})`;
for (const dot of document.querySelectorAll("[data-group]")) dot.style.color = getGroupColour(dot.dataset.group);

function drawBudgetLine(plot) {
  const { ctx, bbox } = plot;
  const left = plot.valToPos(budget, "x", true);
  if (left < bbox.left || left > bbox.left + bbox.width + 1) return;
  ctx.fillStyle = resolveCssValue("--muted");
  ctx.fillRect(Math.round(left), bbox.top, devicePixelRatio, bbox.height);
  const isInLeftHalf = left < bbox.left + bbox.width / 2;
  ctx.save();
  Object.assign(ctx, { font: getFont(12 * devicePixelRatio), textAlign: isInLeftHalf ? "left" : "right", textBaseline: "bottom" });
  ctx.fillText("Budget", left + (isInLeftHalf ? 5 : -4) * devicePixelRatio, bbox.top + bbox.height);
  ctx.restore();
}

// A budget is in the unit of its axis, so it is dropped when the axis changes.
const queryForm = document.querySelector("[data-query-form]");
const renderedAxis = (queryForm.querySelector("[name=x] [selected]") ?? queryForm.elements.x.options[0]).value;
queryForm.addEventListener("formdata", ({ formData }) => {
  if (formData.get("x") !== renderedAxis || !formData.get("budget")) formData.delete("budget");
});

new Chart(document.querySelector(".chart"), {
  x,
  y,
  lines: groups.map(({ label }, index) => ({ label: `${index + 1}. ${label}`, colour: getGroupColour(index) })),
  bands: groups.map((_, index) => ({ colour: getGroupColour(index) })),
  drawOverlay: drawBudgetLine,
}).draw({
  x: grid,
  lines: groups.map(({ quartiles }) => quartiles[1]),
  bands: groups.map(({ quartiles }) => [quartiles[0], quartiles[2]]),
  log: document.querySelector("[type=checkbox][name=log]").defaultChecked,
});
