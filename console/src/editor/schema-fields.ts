import { fromValueText, type ValueText, valueProblem } from '../draft/index.js';
import { asText } from '../wording/index.js';

interface Property {
  type?: unknown;
  enum?: unknown[];
  description?: string;
  [keyword: string]: unknown;
}

interface ObjectSchema {
  type?: unknown;
  properties?: Record<string, Property>;
  required?: string[];
}

/** One field of the answer. `schema` keeps whatever the form has no box for. */
export interface SchemaField {
  name: string;
  required: boolean;
  schema: Property;
}

export const KINDS = {
  text: { label: 'Text', schema: { type: 'string' }, blank: '' },
  choice: { label: 'One of a list', schema: { type: 'string', enum: ['pass', 'fail'] }, blank: '' },
  number: { label: 'Number', schema: { type: 'number' }, blank: 0 },
  integer: { label: 'Whole number', schema: { type: 'integer' }, blank: 0 },
  boolean: { label: 'Yes or no', schema: { type: 'boolean' }, blank: false },
  list: { label: 'List of texts', schema: { type: 'array', items: { type: 'string' } }, blank: [] },
} satisfies Record<string, { label: string; schema: Property; blank: unknown }>;

export type Kind = keyof typeof KINDS;

const NEW_SCHEMA = { type: 'object', properties: {}, required: [], additionalProperties: false };

export function kindOf(schema: Property): Kind | undefined {
  if (schema.enum) return schema.enum.every((choice) => typeof choice === 'string') ? 'choice' : undefined;
  if (schema.type === 'array') return (schema.items as Property | undefined)?.type === 'string' ? 'list' : undefined;
  return (Object.keys(KINDS) as Kind[]).find((kind) => KINDS[kind].schema.type === schema.type);
}

/** The schema as another kind. Bounds hold for both kinds of number; other limits belong to the old kind alone. */
export function withKind(schema: Property, kind: Kind): Property {
  const bothNumbers = [kindOf(schema), kind].every((it) => it === 'number' || it === 'integer');
  const { title, description } = schema;
  return bothNumbers ? { ...schema, ...KINDS[kind].schema } : { ...KINDS[kind].schema, title, description };
}

/** The fields of a schema's text, or nothing if it does not describe a plain list of fields. */
export function readFields(text: string): SchemaField[] | undefined {
  try {
    const { type, properties = {}, required = [] } = parse(text);
    const fields = Object.entries(properties).map(([name, schema]) => ({
      name,
      schema,
      required: required.includes(name),
    }));
    const plain = fields.every(({ schema }) => schema.constructor === Object && Array.isArray(schema.enum ?? []));
    return type === 'object' && plain ? fields : undefined;
  } catch {
    return undefined;
  }
}

/** The schema's text with these fields, and every other keyword as it was. */
export function writeFields(text: string, fields: readonly SchemaField[]): string {
  if (fields.length === 0) return '';
  return asText({
    ...parse(text),
    properties: Object.fromEntries(fields.map(({ name, schema }) => [name, schema])),
    required: fields.filter(({ required }) => required).map(({ name }) => name),
  });
}

/** An answer of the right shape, for an example to start from. */
export function blankAnswer(text: string): unknown {
  if (!text.trim()) return '';
  const blankOf = (schema: Property): unknown => {
    const kind = kindOf(schema);
    return schema.enum?.[0] ?? (kind ? KINDS[kind].blank : null);
  };
  return Object.fromEntries((readFields(text) ?? []).map(({ name, schema }) => [name, blankOf(schema)]));
}

/** The name of each field that an answer lacks, beside the answer with a blank for it. */
export function withMissingFields(text: string, answer: ValueText): [string, object][] {
  const given = valueProblem(answer) ? undefined : fromValueText(answer);
  if (typeof given !== 'object' || given === null || Array.isArray(given)) return [];
  return Object.entries(blankAnswer(text) as object)
    .filter(([name]) => !Object.hasOwn(given, name))
    .map(([name, blank]) => [name, { ...given, [name]: blank }]);
}

function parse(text: string): ObjectSchema {
  return text.trim() ? JSON.parse(text) : NEW_SCHEMA;
}
