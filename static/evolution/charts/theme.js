// Resolves CSS custom properties for canvas drawing, which cannot use var().

const cache = new Map();
export const darkModeQuery = matchMedia("(prefers-color-scheme: dark)");
darkModeQuery.addEventListener("change", () => cache.clear());

/** Returns the value of a custom property such as "--accent", or any other string unchanged. */
export function resolveCssValue(name) {
  if (!name.startsWith("--")) return name;
  if (!cache.has(name)) cache.set(name, getComputedStyle(document.documentElement).getPropertyValue(name).trim());
  return cache.get(name);
}

export const withOpacity = (name, opacity) => `color-mix(in srgb, ${resolveCssValue(name)} ${100 * opacity}%, transparent)`;

export const getFont = (pixels = 12, weight = 400) => `${weight} ${pixels}px ${resolveCssValue("--font")}`;
