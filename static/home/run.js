// The home page's featured run: live while it is active, otherwise a labelled replay.
import { RunChart } from "../evolution/charts/run_charts.js";
import { isMotionAllowed, setText } from "../evolution/dom.js";
import { formatNumber } from "../evolution/format.js";
import { RunHistory } from "../evolution/history.js";
import { Replay } from "../evolution/run/replay.js";

const root = document.querySelector("[data-run]");
const getPart = (name) => root.querySelector(`[data-part="${name}"]`);
const charts = [...root.querySelectorAll(".chart")].map((figure) => new RunChart(figure, { group: "home" }));

const history = new RunHistory(root.dataset.run, renderRun);
const replay = new Replay(() => history.points, renderPosition, { loops: true });
let isReplay = false;
getPart("toggle").onclick = () => replay.toggle();

function renderRun() {
  const { points, status, connectionError, isActive } = history;
  for (const chart of charts) chart.show(points, { empty: history.emptyText });

  const wasReplay = isReplay;
  isReplay = !isActive && points.length > 1;
  if (isReplay !== wasReplay) replay.seek(null);
  if (isReplay && !wasReplay && isMotionAllowed()) {
    // Start at the midpoint, so that the chart is not empty at first.
    replay.seekIndex(Math.floor(points.length / 2));
    replay.toggle();
  }
  const isLive = status === "running" && !connectionError;
  setText(getPart("label"), connectionError ? "Not connected" : isLive ? "Live" : isReplay ? "Replay" : status);
  getPart("label").classList.toggle("live", isLive);
  getPart("toggle").hidden = !isReplay;
  renderPosition();
}

function renderPosition() {
  const point = history.points[replay.index];
  setText(getPart("toggle"), replay.isPlaying ? "Pause" : "Play");
  setText(getPart("generation"), point ? `Generation ${formatNumber(point.number)}` : "");
  for (const chart of charts) chart.dimAfter(replay.generation);
}
