// Describes the selected generation in words, and draws its population by species.
import { createElement, setText } from "../dom.js";
import { formatCount, formatNumber } from "../format.js";
import { getSpeciesIds, isRefining } from "../history.js";
import { getSpeciesColour, getSpeciesName } from "../species_colour.js";

const MAX_NAMED_SPECIES = 3;
const listFormat = new Intl.ListFormat("en-GB");

/** Return the IDs of the species that live at `point` and not at `otherPoint`, ascending. */
function subtractSpecies(point, otherPoint) {
  const otherIds = getSpeciesIds(otherPoint);
  return [...getSpeciesIds(point)].filter((id) => !otherIds.has(id)).sort((a, b) => a - b);
}

function describeSpeciesEvent(ids, singularVerb, pluralVerb) {
  if (ids.length === 0) return null;
  const subject = ids.length > MAX_NAMED_SPECIES ? `${ids.length} species` : `Species ${listFormat.format(ids.map(String))}`;
  return `${subject} ${ids.length === 1 ? singularVerb : pluralVerb}.`;
}

/** Describe what changed between `previousPoint`, which may be undefined, and `point`. */
export function describeEvents(point, previousPoint, championGenerations) {
  if (point.number === 1) return `The run begins with ${formatCount(point.population, "network")}.`;
  const previousNumber = previousPoint?.number ?? point.number - 1;
  const hasNewChampion = championGenerations.some((number) => number > previousNumber && number <= point.number);
  const events = [hasNewChampion && "There is a new champion."];
  if (isRefining(point)) events.push("The evolution strategy refines the weights.");
  else if (previousPoint && !isRefining(previousPoint)) {
    events.push(describeSpeciesEvent(subtractSpecies(point, previousPoint), "is born", "are born"));
    events.push(describeSpeciesEvent(subtractSpecies(previousPoint, point), "dies out", "die out"));
  }
  const fallback = point.species_count > 1 ? `${formatNumber(point.species_count)} species compete.` : "";
  return events.filter(Boolean).join(" ") || fallback;
}

/** Fill templates/evolution/run/explanation.html with the values of `point`. */
export function renderExplanation(root, point) {
  const values = {
    number: formatNumber(point.number),
    population: formatCount(point.population, "network"),
    best: formatNumber(point.best_fitness),
    mean: formatNumber(point.mean_fitness),
    species: formatCount(point.species_count, "species", "species"),
    threshold: formatNumber(point.threshold),
    size: `${formatCount(point.neurons, "hidden neuron")} and ${formatCount(point.links, "link")}`,
    strength: formatNumber(point.strength),
  };
  for (const element of root.querySelectorAll("[data-value]")) setText(element, values[element.dataset.value]);
  for (const element of root.querySelectorAll("[data-phase]")) {
    element.hidden = element.dataset.phase !== (isRefining(point) ? "refinement" : "reproduction");
  }
  const segments = point.species_sizes.toSorted((a, b) => a[0] - b[0]).map(createSpeciesSegment);
  root.querySelector(".population").replaceChildren(...segments);
}

function createSpeciesSegment([id, size]) {
  const segment = createElement("span");
  segment.title = `${getSpeciesName(id)}: ${formatCount(size, "network")}`;
  segment.style.flexGrow = size;
  segment.style.background = getSpeciesColour(id);
  return segment;
}
