import { errorFrom } from '../core/index.js';
import type { JsonSchema } from '../gate/index.js';
import { allows, alternatives, type Shape, shapesOf } from '../gate/internal.js';
import { compilePrompt } from './compile.js';
import { MalformedPromptError } from './errors.js';
import type { Binding, PromptContent } from './version.js';

/** One way in which a version could break the code that calls the live one. */
interface PromotionRisk {
  kind: 'new-variable' | 'new-shape';
  message: string;
}

interface Replacement {
  /** Without a live version nothing can break. */
  live: PromptContent | undefined;
  next: PromptContent;
  /** The variables that every recent successful call sent. */
  sentVariables?: Iterable<string>;
}

/** Why `next` cannot safely replace `live`. A malformed `next` throws, since every call to it would fail. */
export function promotionRisks({ live, next, sentVariables = [] }: Replacement): PromotionRisk[] {
  const { required } = compilePrompt(next);
  // A malformed live version serves no call, and must not stand in the way of its correction.
  if (!live || errorFrom(() => compilePrompt(live)) instanceof MalformedPromptError) return [];
  const supplied = new Set([...compilePrompt(live).required, ...sentVariables]);
  const variables = required
    .filter((name) => !supplied.has(name))
    .map((name): PromotionRisk => {
      const message = `It needs the variable "${name}", which the live version does not need and recent calls did not send.`;
      return { kind: 'new-variable', message };
    });
  return [
    ...variables,
    ...outputRisks(live.output, next.output).map((message) => ({ kind: 'new-shape' as const, message })),
  ];
}

/** What else could break a caller of whom nothing is known. */
export function unknownCallerRisks(live: PromptContent, next: PromptContent): string[] {
  const retyped = Object.entries(next.variables ?? {}).flatMap(([name, { type }]) => {
    const before = live.variables?.[name]?.type;
    if (!type || (before && acceptsType([type], before))) return [];
    return `It needs the variable "${name}" to be of type ${type}, which the live version does not.`;
  });
  const tools = (next.tools ?? []).filter(({ name }) => !live.tools?.some((known) => known.name === name));
  return [
    ...retyped,
    ...tools.map(({ name }) => `It adds the tool "${name}", for which callers may have no code.`),
    ...(live.model && !next.model ? ['It names no model, and callers may name none either.'] : []),
  ];
}

/** Whether `next` would serve fewer agents than `live` does. */
export function bindingRisks({ bind: from = {} }: PromptContent, { bind: to = {} }: PromptContent): string[] {
  const isBound = ({ agentId, agentType }: Binding): boolean => Boolean(agentId || agentType);
  const fold = (key: string, value?: string): unknown => (key.startsWith('agent') ? value : value?.toLowerCase());
  const covers = Object.entries(to).every(([key, value]) => fold(key, value) === fold(key, from[key as keyof Binding]));
  if (!isBound(from) || (isBound(to) && covers)) return [];
  return [
    `It lacks the live version's binding, ${JSON.stringify(from)}, so its promotion would take the prompt from agents that get it now. Save it with that \`bind\`.`,
  ];
}

const TEXT = { type: 'string' };

/** How code that reads the `live` output could break on the `next`, a sentence each. With no schema, an output is text. */
export function outputRisks(live: JsonSchema = TEXT, next: JsonSchema = TEXT): string[] {
  if (live === next || JSON.stringify(live) === JSON.stringify(next)) return [];
  return outputChanges(live, next).map(({ path, before, after }) => {
    const field = path ? `the output field "${path}"` : 'the output';
    return after === undefined ? `It removes ${field}.` : `It changes ${field} from ${before} to ${after}.`;
  });
}

/** A field that is gone (`after` is undefined), or that may now hold what it could not hold before. */
interface OutputChange {
  path: string;
  before: string;
  after?: string;
}

/** The changes from `live` to `next` that could break code reading the output. New fields and narrower types cannot. */
function outputChanges(live: JsonSchema, next: JsonSchema): OutputChange[] {
  const changes: OutputChange[] = [];
  // A recursive schema comes back to shapes that are already being compared.
  const compared = new Set<string>();
  const ids = new Map<Shape, number>();
  const idsOf = (shapes: Shape[]): unknown[] =>
    [...new Set(shapes)].map((shape) => ids.get(shape) ?? ids.set(shape, ids.size).get(shape)).sort();

  function compare(path: string, old: Shape[], fresh: Shape[]): void {
    const before = typeNames(old);
    const after = typeNames(fresh);
    if (!after.every((type) => acceptsType(before, type))) {
      changes.push({ path, before: before.join(' or '), after: after.join(' or ') });
      return;
    }
    for (const type of ['string', 'number'] as const) {
      const [known, labels] = [labelsOf(old, type), labelsOf(fresh, type)];
      if (!known?.length || labels?.every((label) => known.includes(label))) continue;
      changes.push({
        path,
        before: `one of ${known.join(', ')}`,
        after: labels ? `one of ${labels.join(', ')}` : `any ${type}`,
      });
    }
    const pair = `${idsOf(old)} ${idsOf(fresh)}`;
    if (compared.has(pair)) return;
    compared.add(pair);

    for (const key of new Set(old.flatMap(alternatives).flatMap(({ keys }) => [...keys]))) {
      const at = path ? `${path}.${key}` : key;
      const successors = fieldShapes(fresh, key);
      if (successors.length === 0) changes.push({ path: at, before: typeNames(fieldShapes(old, key)).join(' or ') });
      else if (old.every((shape) => requires(shape, key)) && !fresh.every((shape) => requires(shape, key))) {
        changes.push({ path: at, before: 'required', after: 'optional' });
      } else compare(at, fieldShapes(old, key), successors);
    }
    if (before.includes('array') && after.includes('array')) compare(`${path}[]`, itemShapes(old), itemShapes(fresh));
  }

  compare('', [shapesOf(live).root], [shapesOf(next).root]);
  return changes;
}

function typeNames(shapes: Shape[]): string[] {
  const names = shapes.flatMap((shape) =>
    [...(shape.types ?? ['any'])].map((type) => (type === 'number' && isIntegerOnly(shape) ? 'integer' : type)),
  );
  return [...new Set(names)];
}

/** The only values of this type that the shapes allow, as JSON. Undefined if they allow any. */
function labelsOf(shapes: Shape[], type: 'string' | 'number'): string[] | undefined {
  const lists = shapes.map(({ options, unions, types }): string[] | undefined => {
    if (options) return options.filter((option) => typeof option === type).map((option) => JSON.stringify(option));
    if (types && !types.has(type)) return [];
    return unions.map((branches) => labelsOf(branches, type)).find(Boolean);
  });
  return lists.includes(undefined) ? undefined : [...new Set(lists.flat() as string[])];
}

function isIntegerOnly({ schemas, options, unions }: Shape): boolean {
  if (options) return options.every((option) => typeof option !== 'number' || Number.isInteger(option));
  if (schemas.some(({ type }) => [type].flat().includes('integer'))) return true;
  return unions.some((branches) => branches.every((branch) => !allows(branch, 'number') || isIntegerOnly(branch)));
}

function acceptsType(types: string[], type: string): boolean {
  return types.includes('any') || types.includes(type) || (type === 'integer' && types.includes('number'));
}

function requires(shape: Shape, key: string): boolean {
  if (shape.required.has(key) || !allows(shape, 'object')) return true;
  return shape.unions.some((branches) => branches.every((branch) => requires(branch, key)));
}

function fieldShapes(shapes: Shape[], key: string): Shape[] {
  return shapes.flatMap(alternatives).flatMap((shape) => (shape.keys.has(key) ? [shape.member(key)] : []));
}

function itemShapes(shapes: Shape[]): Shape[] {
  const lists = shapes.flatMap(alternatives).filter((shape) => shape.unions.length === 0 && allows(shape, 'array'));
  return lists.map((shape) => shape.member(0));
}
