// The legend above a chart and the tooltip inside it. A key is {label, colour, kind?, value?}.
import { createElement } from "../dom.js";

function createSwatch({ colour, kind = "line" }) {
  const swatch = createElement("span", `swatch ${kind}`);
  swatch.style.color = colour.startsWith("--") ? `var(${colour})` : colour;
  return swatch;
}

/** Replaces the entries of the `legend` element. */
export function renderLegend(legend, keys) {
  legend.replaceChildren(...keys.map((key) => createElement("li", "", createSwatch(key), key.label)));
}

/** A box beside the cursor, with a heading and one row for each key. */
export class Tooltip {
  element = createElement("div", "tooltip");

  constructor(container) {
    this.container = container;
    container.append(this.element);
    this.hide();
  }

  hide() {
    this.element.hidden = true;
  }

  show(left, heading, keys) {
    const rows = keys.map((key) => createElement("p", "", createSwatch(key), key.label, createElement("b", "", key.value)));
    this.element.replaceChildren(createElement("strong", "", heading), ...rows);
    this.element.hidden = false;
    const width = this.element.offsetWidth;
    const preferredLeft = left > this.container.clientWidth / 2 ? left - width - 12 : left + 12;
    this.element.style.left = `${Math.min(Math.max(preferredLeft, -48), this.container.clientWidth - width)}px`;
  }
}
