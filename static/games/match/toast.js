// A one-line message at the bottom of the viewport. It is out of flow, so it never moves the board.

const TEMPORARY_TOAST_MS = 4000;

const toast = document.querySelector(".toast");
let timer;
let persistentText = "";

/** Show `text` until the next call. An empty string clears it. */
export function setPersistentToast(text) {
  if (text === persistentText) return;
  clearTimeout(timer);
  toast.textContent = persistentText = text;
}

/** Show `text` for a few seconds, then restore the persistent text. */
export function showTemporaryToast(text) {
  clearTimeout(timer);
  toast.textContent = text;
  timer = setTimeout(() => (toast.textContent = persistentText), TEMPORARY_TOAST_MS);
}
