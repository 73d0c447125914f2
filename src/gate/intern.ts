const recent: string[] = new Array(256).fill('');
/** V8 copies a shorter slice. A longer one would keep the whole reply in memory. */
const LONGEST = 12;

/** `text.slice(start, end)`, but the same string as last time: keys repeat, and objects take a known one faster. */
export function intern(text: string, start: number, end: number): string {
  const length = end - start;
  const slot = (text.charCodeAt(start) * 31 + text.charCodeAt(end - 1) * 7 + length) & 255;
  const known = recent[slot] as string;
  let same = known.length === length;
  for (let at = 0; same && at < length; at++) same = known.charCodeAt(at) === text.charCodeAt(start + at);
  if (same) return known;
  const slice = text.slice(start, end);
  if (length <= LONGEST) recent[slot] = slice;
  return slice;
}
