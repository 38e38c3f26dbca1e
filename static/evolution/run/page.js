// The run page. Every part is rendered from the run's history and the replay's position in it.
import { setText } from "../dom.js";
import { formatNumber } from "../format.js";
import { isSpeciating, RunHistory } from "../history.js";
import { ChampionCard } from "./champion.js";
import { ChartGroup } from "./chart_group.js";
import { describeEvents, renderExplanation } from "./explanation.js";
import { Replay, ReplayBar } from "./replay.js";

const DISCONNECTED_PANEL = '<span class="badge">not connected</span>';

const root = document.querySelector("[data-run]");
const getPart = (name) => root.querySelector(`[data-part="${name}"]`);
const renderedPanels = new WeakMap();

const history = new RunHistory(root.dataset.run, renderRun);
const charts = new ChartGroup(root, renderRun);
const replay = new Replay(() => charts.points, renderPosition);
const replayBar = new ReplayBar(getPart("replay"), replay, () => selectGeneration(null));
const championCard = new ChampionCard(getPart("champion"), root.dataset.run, selectGeneration);
charts.getControl("zoom").onclick = () => charts.zoomAround(charts.points[replay.index].number);

/** Null follows the newest generation. */
function selectGeneration(generation) {
  charts.revealGeneration(generation ?? Infinity);
  replay.seek(generation);
}

function renderRun() {
  const { points, panels, status, connectionError } = history;
  if (points.length) {
    root.classList.toggle("has-species", points.some((point) => point.species_count > 0));
    root.classList.toggle("has-neat", points.some(isSpeciating));
  }
  for (const element of root.querySelectorAll("[data-while]")) {
    if (status) element.hidden = !element.dataset.while.split(" ").includes(status);
  }
  setText(getPart("connection-error"), connectionError);
  renderPanels(connectionError ? { ...panels, status: DISCONNECTED_PANEL } : panels);
  charts.render(history);
  charts.getControl("zoom").disabled = charts.points.length < 3;
  renderPosition();
}

/** Fill each data-panel element with its server-rendered HTML. */
function renderPanels(panels) {
  for (const element of root.querySelectorAll("[data-panel]")) {
    const html = panels[element.dataset.panel];
    // Replacing a hovered or focused link would lose the click.
    const isInUse = element.querySelector("a:hover, :focus");
    if (html === undefined || html === renderedPanels.get(element) || isInUse) continue;
    renderedPanels.set(element, html);
    element.innerHTML = html;
  }
}

function renderPosition() {
  const { points } = charts;
  const position = replay.index;
  const point = points[position];
  const isAtLatest = replay.generation === null && points === history.points;
  replayBar.render({ isLive: history.isActive && !history.connectionError, isAtLatest });
  if (!point) return;

  charts.dimAfter(replay.generation === null ? null : point);
  // Downsampling may have removed a champion's generation from the points.
  const generation = Math.max(point.number, Math.min(replay.generation, points.at(-1).number));
  championCard.render(history.championGenerations, generation);
  setText(getPart("generation"), `Generation ${formatNumber(point.number)}`);
  setText(getPart("events"), describeEvents(point, points[position - 1], history.championGenerations));
  renderExplanation(getPart("explanation"), point);
  const detail = { numbers: points.map(({ number }) => number), details: points.map(({ details }) => details), position };
  document.dispatchEvent(new CustomEvent("generations-changed", { detail }));
}
