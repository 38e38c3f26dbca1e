// Requests the episode of the genome that the page shows, and gives it to the player.
import { FETCH_TIMEOUT_MS, createElement, setText, sleep } from "../evolution/dom.js";
import { formatCount, formatNumber } from "../evolution/format.js";
import { EpisodePlayer } from "./episode_player.js";

// A replay passes many champions, which must not all be recorded.
const DEBOUNCE_MS = 250;
const POLL_INTERVAL_MS = 400;
const RETRY_DELAY_MS = 3000;
const MAX_CACHED_RECORDINGS = 20;

const root = document.querySelector("[data-episode]");
const player = new EpisodePlayer(root);
// By genome ID, oldest first.
const recordings = new Map();
// The detail of the genome-shown event. A reply for any other object is late, and is not shown.
let selected = null;

const attachDiagram = () => player.attachDiagram(document.querySelector(`[data-genome="${selected.id}"] .diagram`));

/** Return the server's reply, or one that describes the error. `retryMs` is absent if it is final. */
async function fetchEpisode(id) {
  try {
    const response = await fetch(`/genomes/${id}/episode.json`, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
    if (response.status === 404) return { message: "This network is no longer stored. Choose another champion." };
    if (response.status === 429) {
      const seconds = Number(response.headers.get("Retry-After")) || 60;
      return { message: `Too many episodes were requested from your network. Trying again in ${formatCount(seconds, "second")}.`, retryMs: seconds * 1000 };
    }
    if (response.ok) {
      const reply = await response.json();
      return { ...reply, retryMs: { pending: POLL_INTERVAL_MS, unavailable: RETRY_DELAY_MS }[reply.status] };
    }
  } catch {
    // The same as an error status.
  }
  return { message: "The server cannot be reached. Trying again…", retryMs: RETRY_DELAY_MS };
}

function renderMessage(message, links = []) {
  setText(root.querySelector("[data-message]"), message);
  const container = root.querySelector("[data-links]");
  // Replacing equal links would lose the focus.
  if (container.textContent === links.map(({ text }) => text).join("")) return;
  container.replaceChildren(...links.map(({ text, url }) => Object.assign(createElement("a", "", text), { href: url })));
}

function showRecording(recording) {
  const { step, total_reward: reward } = recording.frames.at(-1);
  const outcome = reward === null ? "" : `, with a total reward of ${formatNumber(reward)}`;
  renderMessage(`The episode of generation ${formatNumber(selected.generation)} lasts ${formatCount(step, "step")}${outcome}.`);
  root.dataset.shown = selected.id;
  player.load(recording);
  attachDiagram();
}

async function loadEpisode(genome, delayMs) {
  delete root.dataset.shown;
  player.load(null);
  renderMessage("Loading the episode…");
  while (delayMs !== undefined) {
    await sleep(delayMs);
    if (selected !== genome) return;
    const { recording, message, links, retryMs } = await fetchEpisode(genome.id);
    if (recording) recordings.set(genome.id, recording);
    if (recordings.size > MAX_CACHED_RECORDINGS) recordings.delete(recordings.keys().next().value);
    if (selected !== genome) return;
    if (recording) showRecording(recording);
    else renderMessage(message, links);
    delayMs = retryMs;
  }
}

document.addEventListener("genome-shown", ({ detail }) => {
  if (detail.id === selected?.id) return attachDiagram();
  const delayMs = selected ? DEBOUNCE_MS : 0;
  selected = detail;
  if (recordings.has(detail.id)) showRecording(recordings.get(detail.id));
  else loadEpisode(detail, delayMs);
});
