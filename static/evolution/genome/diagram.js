// The interactive behaviour of a network diagram, and the genome-shown event.

/** Highlight a neuron's links while the pointer is over it. `diagram` is null if drawing failed. */
export function attachDiagramHandlers(diagram) {
  const highlightLinks = (nodeId) => {
    diagram.classList.toggle("focused", nodeId !== undefined);
    for (const link of diagram.querySelectorAll(".link")) {
      link.classList.toggle("highlighted", link.dataset.source === nodeId || link.dataset.target === nodeId);
    }
  };
  diagram?.addEventListener("pointerover", ({ target }) => highlightLinks(target.closest("[data-neuron]")?.dataset.neuron));
  diagram?.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && highlightLinks());
}

/** Dispatch genome-shown for an element with genome/data_attributes.html, and ignore any other. */
export function dispatchGenomeShown({ dataset }) {
  if (!dataset.genome) return;
  const detail = { id: Number(dataset.genome), generation: Number(dataset.generation), pictureUrl: dataset.pictureUrl };
  document.dispatchEvent(new CustomEvent("genome-shown", { detail }));
}
