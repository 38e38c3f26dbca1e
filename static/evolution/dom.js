// DOM and network helpers shared by all pages.

// A request on a dead connection would otherwise stay pending for minutes.
export const FETCH_TIMEOUT_MS = 30_000;

/** Create an element. String children become text nodes, never markup. */
export function createElement(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** Set the text if it differs. Setting it again would clear a selection and trigger a live region. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Return `read(response)`, or null after a network error, a timeout or an error status. */
export async function tryFetch(url, read) {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
    return response.ok ? await read(response) : null;
  } catch {
    return null;
  }
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const isMotionAllowed = () => !matchMedia("(prefers-reduced-motion: reduce)").matches;
