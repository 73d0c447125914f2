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
  text: { label: 'Text', schema: { type: 'string' } },
  choice: { label: 'One of a list', schema: { type: 'string', enum: ['pass', 'fail'] } },
  number: { label: 'Number', schema: { type: 'number' } },
  integer: { label: 'Whole number', schema: { type: 'integer' } },
  boolean: { label: 'Yes or no', schema: { type: 'boolean' } },
  list: { label: 'List of texts', schema: { type: 'array', items: { type: 'string' } } },
} satisfies Record<string, { label: string; schema: Property }>;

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

function parse(text: string): ObjectSchema {
  return text.trim() ? JSON.parse(text) : NEW_SCHEMA;
}
