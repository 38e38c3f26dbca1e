// Numbers that every game shows.

export const formatInteger = new Intl.NumberFormat("en").format;

/** Rescale a network's action values linearly, to 0 for the worst action and 1 for the best. */
export function normalizeValues(values) {
  const min = Math.min(...Object.values(values));
  const max = Math.max(...Object.values(values));
  const normalize = (value) => (max > min ? (value - min) / (max - min) : 1);
  return Object.fromEntries(Object.entries(values).map(([action, value]) => [action, normalize(value)]));
}
