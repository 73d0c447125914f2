// Reads a JSON Schema as the boxes of a form. It checks only what one box can say; the server checks the rest.
import { excerpt } from '../wording/index.js';

export type Shape = { description?: string; nullable?: boolean } & (
  | { kind: 'text' }
  | { kind: 'number'; integer?: boolean; minimum?: number; maximum?: number }
  | { kind: 'choice'; choices: unknown[] }
  | { kind: 'list'; item(value: unknown): Shape }
  | { kind: 'group'; fields(value: Record<string, unknown>): Field[] }
);

export interface Field {
  name: string;
  shape: Shape;
  required: boolean;
  /** The value has it, and the schema does not. */
  stray: boolean;
}

interface Keywords {
  $ref?: unknown;
  type?: unknown;
  enum?: unknown;
  const?: unknown;
  anyOf?: unknown;
  oneOf?: unknown;
  items?: unknown;
  properties?: unknown;
  required?: unknown;
  additionalProperties?: unknown;
  description?: unknown;
  minimum?: unknown;
  maximum?: unknown;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The schema may be half typed. Where it allows several types, or names none, the value decides. */
export function shapeOf(schema: unknown, value: unknown, root = schema): Shape {
  const own = resolve(schema, root);
  const options = listOf(own.anyOf ?? own.oneOf).map((option) => resolve(option, root));
  const others = options.filter(({ type }) => type !== 'null');
  const keywords = others.length === 1 ? { ...others[0], ...own } : own;
  const types = [keywords.type ?? []].flat();
  const common = {
    description: typeof keywords.description === 'string' ? keywords.description : undefined,
    nullable: types.includes('null') || others.length < options.length,
  };

  const listed = others.length > 1 && others.every(choicesOf) ? others.flatMap(choicesOf) : choicesOf(keywords);
  if (listed) return { ...common, kind: 'choice', choices: listed };
  const [named, second] = types.filter((type) => type !== 'null');
  const type = (second ? undefined : named) ?? (keywords.properties ? 'object' : typeOf(value));
  if (type === 'boolean') return { ...common, kind: 'choice', choices: [true, false] };
  if (type === 'array') return { ...common, kind: 'list', item: (item) => shapeOf(keywords.items, item, root) };
  if (type === 'object') return { ...common, kind: 'group', fields: (record) => fieldsOf(keywords, record, root) };
  if (type !== 'number' && type !== 'integer') return { ...common, kind: 'text' };
  const [minimum, maximum] = [keywords.minimum, keywords.maximum].map((it) =>
    typeof it === 'number' ? it : undefined,
  );
  return { ...common, kind: 'number', integer: type === 'integer', minimum, maximum };
}

function fieldsOf(keywords: Keywords, record: Record<string, unknown>, root: unknown): Field[] {
  const declared = new Map(Object.entries(isRecord(keywords.properties) ? keywords.properties : {}));
  const given = new Map(Object.entries(record));
  return [...new Set([...declared.keys(), ...given.keys()])].map((name) => ({
    name,
    shape: shapeOf(declared.get(name) ?? keywords.additionalProperties, given.get(name), root),
    required: !declared.has(name) || listOf(keywords.required).includes(name),
    stray: !declared.has(name) && keywords.additionalProperties === false,
  }));
}

/** Follows a `$ref` within the schema. */
function resolve(schema: unknown, root: unknown): Keywords {
  const own: Keywords = isRecord(schema) ? schema : {};
  if (typeof own.$ref !== 'string' || !own.$ref.startsWith('#')) return own;
  const steps = own.$ref.split('/').slice(1);
  const target = steps.reduce((at, step) => Object(at)[step.replaceAll('~1', '/').replaceAll('~0', '~')], root);
  return { ...Object(target), ...own };
}

function choicesOf(keywords: Keywords): unknown[] | undefined {
  if (keywords.const !== undefined) return [keywords.const];
  return Array.isArray(keywords.enum) ? keywords.enum : undefined;
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function typeOf(value: unknown): string {
  if (value == null) return 'string';
  return Array.isArray(value) ? 'array' : typeof value;
}

/** A value to start from. A choice or a number is left for a person to give, so that none is saved unread. */
export function blankOf({ kind }: Shape): unknown {
  return { text: '', list: [], group: {}, number: undefined, choice: undefined }[kind];
}

/** Why a value that is there cannot stand in a box of this shape. */
export function misfitOf(shape: Shape, value: unknown): string | undefined {
  if (value == null) return undefined;
  const isNot = (what: string, fits: boolean): string | undefined =>
    fits ? undefined : `“${excerpt(value)}” is not ${what}.`;
  switch (shape.kind) {
    case 'text':
      return isNot('text', typeof value === 'string');
    case 'list':
      return isNot('a list', Array.isArray(value));
    case 'group':
      return isNot('a group of fields', isRecord(value));
    case 'choice':
      return isNot('one of the choices', indexOfChoice(shape.choices, value) >= 0);
    case 'number': {
      if (typeof value !== 'number') return isNot('a number', false);
      const { integer, minimum = -Infinity, maximum = Infinity } = shape;
      return (
        isNot('a whole number', !integer || Number.isInteger(value)) ??
        isNot(`at least ${minimum}`, value >= minimum) ??
        isNot(`at most ${maximum}`, value <= maximum)
      );
    }
  }
}

export function indexOfChoice(choices: readonly unknown[], value: unknown): number {
  return choices.findIndex((choice) => JSON.stringify(choice) === JSON.stringify(value));
}
