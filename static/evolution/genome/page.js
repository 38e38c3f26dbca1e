// The genome page: the controls for a dense diagram.
import "../species_colour.js";
import { dispatchGenomeShown, attachDiagramHandlers } from "./diagram.js";

const root = document.querySelector("[data-genome]");
const diagram = root.querySelector(".diagram");
const getControl = (name) => root.querySelector(`[data-diagram="${name}"]`);
// In ascending order of absolute weight.
const links = root.querySelectorAll(".diagram .link");

getControl("hidden-percent").oninput = ({ target }) => {
  const hiddenCount = Math.floor((links.length * target.value) / 100);
  links.forEach((link, index) => link.classList.toggle("filtered", index < hiddenCount));
};
getControl("full-size").onchange = ({ target }) => diagram?.classList.toggle("full-size", target.checked);

attachDiagramHandlers(diagram);
dispatchGenomeShown(root);
