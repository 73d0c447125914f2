import { isRecord } from '../data/index.js';
import { UNSTORABLE } from './storable.js';

const MAX_TAGS = 20;
const MAX_LENGTH = 256;
const NAME = /^[^=,\s]{1,64}$/u;

/** Names and values that a call is filed under, such as `{ feature: 'export' }`. Values are stored as text. */
export type Tags = Readonly<Record<string, string | number | boolean | null | undefined>>;

export const TAGS_RULE =
  `an object of up to ${MAX_TAGS} tags, such as { feature: 'export' }, each with a name of up to 64 characters ` +
  `(no space, comma or "=") and a value of up to ${MAX_LENGTH}`;

export function areTags(tags: unknown): tags is Tags {
  if (!isRecord(tags)) return false;
  const entries = Object.entries(tags);
  return entries.length <= MAX_TAGS && entries.every(([name, value]) => isName(name) && isValue(value));
}

function isName(name: string): boolean {
  return NAME.test(name) && !UNSTORABLE.test(name);
}

function isValue(value: unknown): boolean {
  if (typeof value === 'string') return value.length <= MAX_LENGTH && !UNSTORABLE.test(value);
  return value == null || typeof value === 'boolean' || Number.isFinite(value);
}

/** A copy with each value as text, and without the tags that have none. */
export function tagsAsText(tags: Tags | null | undefined): Record<string, string> {
  if (!tags) return {};
  return Object.fromEntries(
    Object.entries(tags).flatMap(([name, value]) => (value == null ? [] : [[name, String(value)]])),
  );
}

/** Adds the name of the graph's node that makes a call, as the tag `node`, unless that is set or has no room. */
export function withNodeTag(tags: Tags | undefined, node: unknown): Tags | undefined {
  const all = { node, ...tags };
  return typeof node === 'string' && areTags(tags ?? {}) && areTags(all) ? all : tags;
}
