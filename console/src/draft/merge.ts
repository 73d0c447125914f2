import { asText } from '../wording/index.js';
import { FIELD_NAMES, type PromptForm } from './form.js';
import { mergeLines, type Preference, type Sides } from './merge-lines.js';
import { valueProblem } from './value-text.js';

/** A place that both sides changed, in different ways. */
export interface Clash {
  place: string;
  /** The two values, where the place holds only one. Elsewhere both can be kept. */
  values?: { mine: unknown; theirs: unknown };
}

export interface Merged {
  form: PromptForm;
  clashes: Clash[];
}

/** Where in the prompt a merge is, and how it settles a clash there. */
interface Place {
  name: string;
  choose(clash: Clash): Preference;
}

type Merge<T> = (sides: Sides<T>, place: Place) => T;
type Fields = Record<string, unknown>;
type Example = PromptForm['examples'][number];

const MERGES: { [Key in keyof PromptForm]?: Merge<PromptForm[Key]> } = {
  template: mergeProse,
  description: mergeProse,
  examples: mergeExamples,
  variables: (sides, place) => mergeList(sides, place, ({ name }) => name.trim()),
  partials: (sides, place) => mergeFields(sides, place, chooseOne) as PromptForm['partials'],
  bind: (sides, place) =>
    mergeFields(
      map(sides, (bind) => ({ ...bind })),
      place,
      chooseOne,
    ),
  output: mergeJsonText,
  settings: mergeJsonText,
  tools: mergeJsonText,
  signals: mergeJsonText,
  metadata: mergeJsonText,
};

/**
 * Joins two edits of `base`: prose by line, examples by item, and schemas and settings by field. `prefer` settles each
 * clash. Where only one value fits, "both" keeps theirs.
 */
export function mergeForms(forms: Sides<PromptForm>, prefer: (place: string) => Preference): Merged {
  const clashes = new Map<string, Clash>();
  const choose = (clash: Clash): Preference => {
    clashes.set(clash.place, clash);
    return prefer(clash.place);
  };
  const fields = (Object.keys(FIELD_NAMES) as (keyof PromptForm)[]).map((key) => {
    const merge = (MERGES[key] ?? chooseOne) as Merge<unknown>;
    return [
      key,
      mergeChanged<unknown>(
        map(forms, (form) => form[key]),
        { name: FIELD_NAMES[key], choose },
        merge,
      ),
    ];
  });
  return { form: Object.fromEntries(fields), clashes: [...clashes.values()] };
}

/** Takes the side that changed, and calls `merge` only if both did. */
function mergeChanged<T>(sides: Sides<T>, place: Place, merge: Merge<T>): T {
  const { base, mine, theirs } = map(sides, (value) => JSON.stringify(value));
  if (mine === base) return sides.theirs;
  return theirs === base || theirs === mine ? sides.mine : merge(sides, place);
}

function chooseOne<T>({ mine, theirs }: Sides<T>, { name, choose }: Place): T {
  return choose({ place: name, values: { mine, theirs } }) === 'mine' ? mine : theirs;
}

function mergeProse(sides: Sides<string>, { name, choose }: Place): string {
  const lines = mergeLines(
    map(sides, (text) => text.split(/\r?\n/)),
    () => choose({ place: name }),
  );
  return lines.join(sides.theirs.includes('\r\n') ? '\r\n' : '\n');
}

/** An input and its answer belong together, so an example is never put together from two. */
function mergeExamples(sides: Sides<Example[]>, { choose }: Place): Example[] {
  const keyed = map(sides, (examples) => keyExamples(examples, sides.base));
  return keysOf(keyed).flatMap((key) =>
    mergeChanged(
      map(keyed, (examples) => [examples.get(key) ?? []].flat()),
      { name: key, choose },
      ({ mine, theirs }) => ({ mine, theirs, both: [...theirs, ...mine] })[choose({ place: key })],
    ),
  );
}

/** Names each example after the one in `base` that it equals, or else shares an input or an answer with. */
function keyExamples(examples: Example[], base: Example[]): Map<string, Example> {
  const names = new Map<number, string>();
  const unmatched = new Map(base.map((example, index) => [`Example ${index + 1}`, example]));
  for (const parts of [['input', 'output'], ['input'], ['output']] as const) {
    for (const [index, example] of examples.entries()) {
      if (names.has(index)) continue;
      const [name] = [...unmatched].find(([, old]) => parts.every((it) => old[it].text === example[it].text)) ?? [];
      if (name && unmatched.delete(name)) names.set(index, name);
    }
  }
  return keyBy(examples, (example, index) => names.get(index) ?? JSON.stringify(example));
}

/** JSON that is still half typed has no structure to merge by. */
function mergeJsonText(sides: Sides<string>, place: Place): string {
  if (Object.values(sides).some((text) => text.trim() && valueProblem({ text, json: true })))
    return chooseOne(sides, place);
  const merged = mergeChanged(
    map(sides, (text): unknown => (text.trim() ? JSON.parse(text) : undefined)),
    place,
    mergeJson,
  );
  return asText(merged);
}

function mergeJson(sides: Sides<unknown>, place: Place): unknown {
  const { base, mine, theirs } = sides;
  // The keywords of a schema, and the default of a variable, make sense only for the type that they were written for.
  if (isFields(mine) && isFields(theirs) && !differInType(mine, theirs))
    return mergeObject({ base: isFields(base) ? base : {}, mine, theirs }, place);
  if (!Array.isArray(mine) || !Array.isArray(theirs)) return chooseOne(sides, place);
  const lists = { base: Array.isArray(base) ? base : [], mine, theirs };
  if (/ › (required|enum|stopSequences)$/.test(place.name)) return mergeList(lists, place, (it) => JSON.stringify(it));
  const named = Object.values(lists).every((list) => list.every((item) => typeof item?.name === 'string'));
  return named ? mergeList(lists, place, ({ name }) => name) : chooseOne(sides, place);
}

function mergeObject(sides: Sides<Fields>, place: Place): Fields {
  const merged = mergeFields(sides, place, (values, at) =>
    / › (default|const)$/.test(at.name) ? chooseOne(values, at) : mergeJson(values, at),
  );
  const { properties, required } = merged;
  const before = sides.base.properties;
  if (!Array.isArray(required) || !isFields(properties) || !isFields(before)) return merged;
  // One side may have required a property that the other removed.
  return { ...merged, required: required.filter((it) => Object.hasOwn(properties, it) || !Object.hasOwn(before, it)) };
}

function mergeFields(sides: Sides<Fields>, place: Place, merge: Merge<unknown>): Fields {
  return Object.fromEntries(
    mergeEntries(
      map(sides, (fields) => new Map(Object.entries(fields))),
      place,
      merge,
    ),
  );
}

function mergeList<T>(sides: Sides<T[]>, place: Place, keyOf: (item: T) => string): T[] {
  return mergeEntries(
    map(sides, (items) => keyBy<T>(items, keyOf)),
    place,
    mergeJson,
  ).map(([, item]) => item as T);
}

function mergeEntries(sides: Sides<Map<string, unknown>>, place: Place, merge: Merge<unknown>): [string, unknown][] {
  return keysOf(sides).flatMap((key): [string, unknown][] => {
    const value = mergeChanged(
      map(sides, (entries) => entries.get(key)),
      { ...place, name: `${place.name} › ${key}` },
      merge,
    );
    return value === undefined ? [] : [[key, value]];
  });
}

/** Every key that either side has, in an order that keeps the moves of both. */
function keysOf(sides: Sides<Map<string, unknown>>): string[] {
  const keys = map(sides, (entries) => [...entries.keys()]);
  return [...new Set([...mergeLines(keys, () => 'both'), ...keys.theirs, ...keys.mine])];
}

/** A draft may hold the same key twice, and neither item may be dropped. */
function keyBy<T>(items: T[], keyOf: (item: T, index: number) => string): Map<string, T> {
  const keyed = new Map<string, T>();
  for (const [index, item] of items.entries()) {
    let key = keyOf(item, index);
    while (keyed.has(key)) key += ' (again)';
    keyed.set(key, item);
  }
  return keyed;
}

function map<T, U>({ base, mine, theirs }: Sides<T>, change: (value: T) => U): Sides<U> {
  return { base: change(base), mine: change(mine), theirs: change(theirs) };
}

function differInType({ type: mine }: Fields, { type: theirs }: Fields): boolean {
  return mine !== theirs && (typeof mine === 'string' || typeof theirs === 'string');
}

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
