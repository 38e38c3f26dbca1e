// A step's figure. The server computes it from the controls (see neuroweb/learn/figures/base.py).
import { FETCH_TIMEOUT_MS, setText, sleep, tryFetch } from "../evolution/dom.js";
import { attachDiagramHandlers } from "../evolution/genome/diagram.js";
import { getSpeciesColour } from "../evolution/species_colour.js";
import { renderPlane } from "../tasks/plane.js";
import { FigureChart } from "./chart.js";
import { attachControls } from "./controls.js";

const MIN_REQUEST_INTERVAL_MS = 50;
const DEFAULT_RETRY_SECONDS = 2;
const PENDING_STATES = {
  202: ["loading", "Getting ready. The first visit compiles this figure’s code, which can take a minute. It will appear here."],
  429: ["failed", "Too many requests from your network. The figure will continue by itself in a few minutes."],
};
const UNREACHABLE_STATE = ["failed", "The site does not answer. Trying again…"];

const form = document.querySelector(".figure");
const chartElement = form.querySelector("[data-chart]");
const chart = chartElement && new FigureChart(chartElement);
let requestedQuery;
let isFetching = false;
let warmupUrl = form.dataset.nextUrl;

attachControls(form, (query) => {
  requestedQuery = query;
  if (!isFetching) fetchRequested();
});

/** One request at a time, so that a dragged slider skips values instead of queueing them. */
async function fetchRequested() {
  isFetching = true;
  try {
    while (requestedQuery !== form.dataset.shown) {
      const query = requestedQuery;
      const { data, status, retrySeconds } = await fetchFigure(query);
      if (data) renderFigure(data, query);
      else renderState(...(PENDING_STATES[status] ?? UNREACHABLE_STATE));
      if (!data) delete form.dataset.shown;
      await sleep(data ? MIN_REQUEST_INTERVAL_MS : 1000 * (retrySeconds || DEFAULT_RETRY_SECONDS));
    }
  } finally {
    isFetching = false;
  }
  // The next step's kernels compile while this one is being read.
  if (warmupUrl) tryFetch(warmupUrl, () => null);
  warmupUrl = null;
}

async function fetchFigure(query) {
  try {
    const response = await fetch(`${form.dataset.url}?${query}`, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
    if (response.status === 200) return { data: await response.json() };
    return { status: response.status, retrySeconds: Number(response.headers.get("Retry-After")) };
  } catch {
    return {};
  }
}

function renderState(state, text) {
  form.dataset.state = state;
  setText(form.querySelector(".figure-summary"), text);
}

/** Scroll the table of genes to the last mutated one, and light up added links in the diagram. */
function highlightMutations() {
  const table = form.querySelector(".alignment");
  if (!table) return;
  const headers = table.querySelectorAll("thead th");
  for (const cell of table.querySelectorAll("td.mutated:not(.reweighted)")) {
    table.scrollLeft = cell.offsetLeft + cell.offsetWidth - table.clientWidth;
    const innovation = headers[cell.cellIndex].querySelector("b").textContent;
    form.querySelector(`[data-gene="link ${innovation}"]`)?.classList.add("added");
  }
}

function renderFigure(data, query) {
  renderState(data.is_solved ? "solved" : "ready", data.summary);
  const scrollLeft = form.querySelector(".alignment")?.scrollLeft;
  for (const panel of form.querySelectorAll("[data-panel]")) panel.innerHTML = data.panels[panel.dataset.panel];
  form.querySelector(".alignment")?.scrollTo({ left: scrollLeft });
  form.querySelectorAll(".diagram").forEach(attachDiagramHandlers);
  for (const element of form.querySelectorAll("[data-species]")) element.style.color = getSpeciesColour(Number(element.dataset.species));
  highlightMutations();
  if (data.plane) renderPlane(form.querySelector("[data-plane]"), data.plane);
  chart?.draw(data.chart);
  form.dataset.shown = query;
}
