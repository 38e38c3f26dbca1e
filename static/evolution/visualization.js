// Keeps a task's visualization in step with the genome that the page shows.
import { sleep, tryFetch } from "./dom.js";

const RETRY_DELAY_MS = 2000;

/**
 * Call `draw(data)` for each genome that the page shows, and reveal `root`.
 * While the data cannot be fetched, `root` is hidden and the request is retried.
 * `getUrl(detail)` takes the genome-shown event's detail. `intervalMs` is a pause between requests.
 */
export function followVisualizationData(root, draw, { getUrl = ({ pictureUrl }) => pictureUrl, intervalMs = 0 } = {}) {
  let requested = null;
  let isFetching = false;

  // One request at a time, so that a fast replay skips genomes instead of queueing them.
  async function fetchRequested() {
    isFetching = true;
    try {
      while (requested) {
        const genome = requested;
        const data = await tryFetch(getUrl(genome), (response) => response.json());
        root.hidden = !data;
        if (data) {
          if (requested === genome) requested = null;
          draw(data);
          root.dataset.shown = genome.id;
        }
        await sleep(data ? intervalMs : RETRY_DELAY_MS);
      }
    } finally {
      isFetching = false;
    }
  }

  document.addEventListener("genome-shown", ({ detail }) => {
    requested = detail;
    if (!isFetching) fetchRequested();
  });
}
