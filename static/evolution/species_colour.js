// A species' colour and name, which are the same in every chart.

export const OTHER_SPECIES = -1;
const GOLDEN_ANGLE = 137.508;

/** Return a CSS colour. Consecutive IDs differ widely in hue, and in lightness. */
export function getSpeciesColour(id) {
  if (id === OTHER_SPECIES) return "oklch(0.7 0 0)";
  const lightness = [0.8, 0.66, 0.73][id % 3];
  return `oklch(${lightness} 0.12 ${(140 + id * GOLDEN_ANGLE) % 360})`;
}

export const getSpeciesName = (id) => (id === OTHER_SPECIES ? "Smaller species" : `Species ${id}`);

// <species-dot number="7"> sets its own colour, also in HTML that is inserted later.
customElements.define(
  "species-dot",
  class extends HTMLElement {
    connectedCallback() {
      this.style.background = getSpeciesColour(Number(this.getAttribute("number")));
    }
  },
);
