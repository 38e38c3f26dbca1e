// Keeps the elements with a data-panel attribute up to date.
import { sleep, tryFetch } from "../evolution/dom.js";

const FOCUSABLE = "a, button";
const renderedHtml = new WeakMap();

/** Poll until the competition's status or deadline changes, and then reload the page. */
export async function pollPanels(board) {
  let seconds = Number(board.dataset.pollSeconds);
  while (true) {
    await sleep(1000 * seconds);
    if (document.hidden) continue;
    const update = await tryFetch(board.dataset.panelsUrl, (response) => response.json());
    board.querySelector("[data-connection-error]").hidden = update !== null;
    if (update === null) continue;
    if (update.status !== board.dataset.status || update.deadline !== board.dataset.deadline) return location.reload();
    seconds = update.poll_seconds;
    for (const panel of document.querySelectorAll("[data-panel]")) updatePanel(panel, update.panels[panel.dataset.panel]);
  }
}

/** Replace the content, unless that would interrupt a click, and restore the focus. */
function updatePanel(panel, html) {
  if (html === undefined || html === renderedHtml.get(panel) || panel.querySelector(":active")) return;
  const focusedHtml = panel.contains(document.activeElement) ? document.activeElement.outerHTML : null;
  renderedHtml.set(panel, html);
  panel.innerHTML = html;
  [...panel.querySelectorAll(FOCUSABLE)].find((element) => element.outerHTML === focusedHtml)?.focus({ preventScroll: true });
}
