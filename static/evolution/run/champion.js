// The card of the selected generation's champion, and a slider through all champions.
import { setText, sleep, tryFetch } from "../dom.js";
import { dispatchGenomeShown, attachDiagramHandlers } from "../genome/diagram.js";

const RETRY_DELAY_MS = 2000;
// Early in a run, champions change too fast to see each one.
const MIN_DISPLAY_MS = 120;

/** A champion is identified by its generation. */
export class ChampionCard {
  #generations = [];
  #requestedGeneration;
  #shownGeneration;
  #isLoading = false;

  /** `onSelect(generation)` is called when the slider moves. */
  constructor(root, runId, onSelect) {
    this.root = root;
    this.runId = runId;
    this.card = root.querySelector("[data-card]");
    this.slider = root.querySelector("input[type=range]");
    this.slider.addEventListener("input", () => onSelect(this.#generations[this.slider.value]));
  }

  /** Show the last of `championGenerations` that is at most `generation`. */
  render(championGenerations, generation) {
    const index = Math.max(0, championGenerations.findLastIndex((candidate) => candidate <= generation));
    this.#generations = championGenerations;
    this.#requestedGeneration = championGenerations[index];
    if (!this.#requestedGeneration) return;
    Object.assign(this.slider, { disabled: false, max: championGenerations.length - 1, value: index });
    setText(this.root.querySelector("[data-count]"), `${index + 1} of ${championGenerations.length}`);
    if (!this.#isLoading) this.#loadRequested();
  }

  /** Send one request at a time, each for the champion that is requested by then. */
  async #loadRequested() {
    const errorNotice = this.root.querySelector("[data-card-error]");
    this.#isLoading = true;
    while (this.#requestedGeneration !== this.#shownGeneration) {
      const generation = this.#requestedGeneration;
      const html = await tryFetch(`/runs/${this.runId}/champion/${generation}/`, (response) => response.text());
      const isFirstFailure = !html && errorNotice.hidden;
      errorNotice.hidden = Boolean(html);
      if (html) this.#replaceCard(generation, html);
      // The page's placeholder names the run's champion, so Play does not need the card.
      if (html || isFirstFailure) dispatchGenomeShown(this.card.firstElementChild);
      await sleep(html ? MIN_DISPLAY_MS : RETRY_DELAY_MS);
    }
    errorNotice.hidden = true;
    this.#isLoading = false;
  }

  #replaceCard(generation, html) {
    const getShapes = () => [...this.card.querySelectorAll("[data-gene]")];
    const previousGenes = new Set(getShapes().map((shape) => shape.dataset.gene));
    this.card.innerHTML = html;
    if (generation > this.#shownGeneration) {
      for (const shape of getShapes()) shape.classList.toggle("added", !previousGenes.has(shape.dataset.gene));
    }
    this.#shownGeneration = generation;
    attachDiagramHandlers(this.card.querySelector(".diagram"));
  }
}
