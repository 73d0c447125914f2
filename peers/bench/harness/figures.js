export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export const figure = (value, digits = 3) => value.toLocaleString('en-US', { maximumSignificantDigits: digits });

export const times = (ratio) => `${figure(ratio, ratio < 100 ? 2 : 3)}x`;

export function duration(micros) {
  if (micros < 1e3) return `${figure(micros)} µs`;
  return micros < 1e6 ? `${figure(micros / 1e3)} ms` : `${figure(micros / 1e6)} s`;
}

/** A Markdown table. */
export function table(head, rows) {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
