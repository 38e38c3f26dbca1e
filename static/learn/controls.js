// A figure's form controls, and the buttons that change their values.
import { setText } from "../evolution/dom.js";
import { formatNumber } from "../evolution/format.js";

const ANIMATION_INTERVAL_MS = 80;

let animationTimer;

const getFirstEntry = (query) => [...new URLSearchParams(query)][0];

/** By a button's data attribute: a function of the form's elements, the attribute's value and a callback for later changes. */
const ACTIONS = {
  set(elements, query) {
    const values = new URLSearchParams(query);
    for (const input of elements) {
      if (!values.has(input.name)) continue;
      if (["checkbox", "radio"].includes(input.type)) input.checked = values.getAll(input.name).includes(input.value);
      else input.value = values.get(input.name);
    }
  },
  append(elements, query) {
    const [name, suffix] = getFirstEntry(query);
    elements[name].value += suffix;
  },
  undo(elements, name) {
    elements[name].value = elements[name].value.slice(0, -1);
  },
  increment(elements, name) {
    elements[name].value = Number(elements[name].value) + 1;
  },
  /** Move a slider from its minimum to its maximum, until any control is used. */
  animate(elements, name, onStep) {
    const slider = elements[name];
    slider.value = slider.min;
    animationTimer = setInterval(() => {
      slider.stepUp();
      if (slider.value === slider.max) clearInterval(animationTimer);
      onStep();
    }, ANIMATION_INTERVAL_MS);
  },
};

function isApplicable({ dataset: { append, undo } }, elements) {
  if (undo) return elements[undo].value !== "";
  const input = append && elements[getFirstEntry(append)[0]];
  return !input || input.value.length < Number(input.dataset.maxLength);
}

/** Call `onChange(query)` now, and whenever a control of `form` changes. */
export function attachControls(form, onChange) {
  const buttons = form.querySelectorAll("button");

  function handleChange() {
    for (const label of form.querySelectorAll("[data-value-of]")) {
      setText(label, formatNumber(form.elements[label.dataset.valueOf].valueAsNumber));
    }
    // Not `disabled`, which would drop the keyboard focus.
    for (const button of buttons) button.ariaDisabled = !isApplicable(button, form.elements);
    onChange(new URLSearchParams(new FormData(form)).toString());
  }

  for (const button of buttons) {
    button.onclick = () => {
      if (!isApplicable(button, form.elements)) return;
      clearInterval(animationTimer);
      for (const [action, argument] of Object.entries(button.dataset)) ACTIONS[action](form.elements, argument, handleChange);
      handleChange();
    };
  }
  form.oninput = () => {
    clearInterval(animationTimer);
    handleChange();
  };
  form.onsubmit = (event) => event.preventDefault();
  handleChange();
}
