// Keeps the Play form, the Watch link and the thumbnails on the genome that the page shows.

import { createElement } from "../evolution/dom.js";
import { followVisualizationData } from "../evolution/visualization.js";
import { formatInteger } from "./values.js";

// A run's replay passes many genomes a second, and a sample game costs the server a whole game.
const REQUEST_INTERVAL_MS = 400;

const root = document.querySelector("[data-game-task]");
const watchLink = root.querySelector("[data-watch]");
// Not awaited here: the listeners below must exist before the page's first genome-shown event.
const boardModule = import(root.dataset.boardModule);
const getWatchUrl = (genomeId) => `/play/watch/genome/${genomeId}/`;

async function renderThumbnails({ boards }) {
  const { renderThumbnail } = await boardModule;
  const figures = boards.map((board) => {
    const caption = createElement("figcaption", "small muted", board.title ?? `Move ${formatInteger(board.moves)}`);
    return createElement("figure", "", renderThumbnail(board), caption);
  });
  root.querySelector(".thumbnails").replaceChildren(...figures);
}

document.addEventListener("genome-shown", ({ detail: { id } }) => {
  root.hidden = false;
  root.querySelector("[name=genome]").value = id;
  if (watchLink) watchLink.href = getWatchUrl(id);
});
// A user's game has no thumbnails.
const visualization = root.querySelector("[data-visualization]");
if (visualization) {
  followVisualizationData(visualization, renderThumbnails, {
    getUrl: ({ id, pictureUrl }) => (watchLink ? `${getWatchUrl(id)}stages/` : pictureUrl),
    intervalMs: REQUEST_INTERVAL_MS,
  });
}
