// Number formatting.

const integerFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const shortFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const preciseFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 9 });
const compactFormat = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 7 });

/** Use `largeFormat` from a magnitude of 1000, and scientific notation for extreme values. */
function formatByMagnitude(value, smallFormat, largeFormat) {
  const magnitude = Math.abs(value);
  const isExtreme = magnitude >= 1e15 || (magnitude > 0 && magnitude < 1e-4);
  // Adding 0 turns -0 into 0.
  const text = isExtreme
    ? Number(value.toPrecision(4)).toExponential()
    : (magnitude >= 1000 ? largeFormat : smallFormat).format(value + 0);
  return text.replaceAll("-", "−");
}

/** Format with four significant digits, or with the full integer part if that is longer. */
export const formatNumber = (value) => (value == null ? "–" : formatByMagnitude(value, shortFormat, integerFormat));

/** Format an axis label. */
export const formatTick = (value) => formatByMagnitude(value, preciseFormat, compactFormat);

export const formatCount = (count, singular, plural = `${singular}s`) =>
  `${formatNumber(count)} ${count === 1 ? singular : plural}`;
