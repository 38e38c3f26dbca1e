// Turns arrows, WASD, swipes and buttons into directions.

import { addGameKeyListener } from "../match/page.js";

// WASD is matched by `event.code`, so its physical arrangement is the same on any keyboard layout.
const KEY_DIRECTIONS = {
  ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right",
  KeyW: "up", KeyS: "down", KeyA: "left", KeyD: "right",
};
const MIN_SWIPE_PIXELS = 20;

/** Call `onDirection` for keys, for swipes on `surface`, and for clicks on `buttons`. */
export function addDirectionListener({ surface, buttons, isOpen }, onDirection) {
  addGameKeyListener((event) => {
    const direction = KEY_DIRECTIONS[event.key] ?? KEY_DIRECTIONS[event.code];
    if (!direction) return;
    event.preventDefault();
    onDirection(direction);
  });

  // A swipe counts at MIN_SWIPE_PIXELS, without waiting for pointerup.
  let origin = null;
  surface.addEventListener("pointerdown", (event) => {
    origin = event.isPrimary && event.button === 0 ? event : null;
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    if (!origin) return;
    const [deltaX, deltaY] = [event.clientX - origin.clientX, event.clientY - origin.clientY];
    if (Math.hypot(deltaX, deltaY) < MIN_SWIPE_PIXELS) return;
    origin = null;
    if (Math.abs(deltaX) > Math.abs(deltaY)) onDirection(deltaX > 0 ? "right" : "left");
    else onDirection(deltaY > 0 ? "down" : "up");
  });
  surface.addEventListener("lostpointercapture", () => (origin = null));
  // Even with `touch-action: none`, a quick swipe would start a fling that swallows the next tap.
  surface.addEventListener("touchmove", (event) => isOpen() && event.preventDefault(), { passive: false });

  for (const button of buttons) button.addEventListener("click", () => onDirection(button.value));
}
