// The competitions' pages: local times, the countdown, confirmations, and the live panels.
import { setText } from "../evolution/dom.js";
import { pollPanels } from "./panels.js";

const UNIT_SECONDS = { d: 86_400, h: 3600, min: 60, s: 1 };

/** Format a duration in its two largest units, such as "2 d 5 h". */
function formatDuration(seconds) {
  const units = Object.entries(UNIT_SECONDS);
  const counts = units.map(([name, size], index) => [Math.floor((seconds % (units[index - 1]?.[1] ?? Infinity)) / size), name]);
  const start = counts.findIndex(([count]) => count > 0);
  return start < 0 ? "0 s" : counts.slice(start, start + 2).flat().join(" ");
}

for (const time of document.querySelectorAll("time[data-local]")) {
  time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

for (const element of document.querySelectorAll("[data-countdown]")) {
  const updateCountdown = () => setText(element, formatDuration(Math.max(0, new Date(element.dataset.countdown) - Date.now()) / 1000));
  updateCountdown();
  setInterval(updateCountdown, 1000);
}

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", () => {
    document.getElementById(button.dataset.copy).select();
    // navigator.clipboard is missing over plain HTTP, as in a classroom.
    if (document.execCommand("copy")) button.textContent = "Copied";
  });
}

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

const board = document.querySelector("[data-panels-url]");
if (board) pollPanels(board);
