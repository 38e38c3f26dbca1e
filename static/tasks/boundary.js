// The decision boundary of the genome that the page shows.
import { followVisualizationData } from "../evolution/visualization.js";
import { renderPlane } from "./plane.js";

const root = document.querySelector("[data-boundary]");
followVisualizationData(root, (data) => renderPlane(root, data));
