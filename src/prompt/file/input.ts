import { isDeepStrictEqual } from 'node:util';
import { defined, isRecord, jsonTypeOf, unlessEmpty } from '../../data/index.js';
import type { JsonSchema } from '../../gate/index.js';
import type { VariableDeclaration, VariableDeclarations } from '../../template/index.js';
import { readList, readRecord, readTextField } from '../fields.js';
import { fromPicoschema, nullable, type SchemaOptions, toPicoschema } from './picoschema.js';

interface InputSection {
  variables: VariableDeclarations;
  /** The whole schema, when it says more than declarations can, such as the type of a list's items. */
  inputSchema?: JsonSchema;
}

export const INPUT_KEYS = ['schema', 'default', 'required'];

/** Reads the `input` key of the front matter. */
export function readInput(value: unknown, options?: SchemaOptions): InputSection {
  const input = readRecord(value ?? {}, ['input'], INPUT_KEYS);
  const schema = input.schema == null ? undefined : fromPicoschema(input.schema, ['input', 'schema'], options);
  const properties = Object.entries(readRecord(schema?.properties ?? {}, ['input', 'schema', 'properties']));
  const listed = new Set(readList(schema?.required ?? [], ['input', 'schema', 'required']));

  const variables = new Map(properties.map(([name, field]) => [name, toDeclaration(field, listed.has(name))]));
  const isRicher =
    schema !== undefined &&
    (schema.type !== 'object' ||
      isRecord(schema.additionalProperties) ||
      properties.some(([name, field]) => !isDeepStrictEqual(field, fieldSchema(variables.get(name) ?? {}))));

  for (const [name, fallback] of Object.entries(readRecord(input.default ?? {}, ['input', 'default']))) {
    variables.set(name, { ...variables.get(name), default: fallback });
  }
  for (const item of readList(input.required ?? [], ['input', 'required'])) {
    const name = readTextField(item, ['input', 'required']);
    variables.set(name, { ...variables.get(name), required: true });
  }
  return defined({ variables: Object.fromEntries(variables), inputSchema: isRicher ? schema : undefined });
}

function toDeclaration(field: unknown, listed: boolean): VariableDeclaration {
  const { type, enum: options, description, default: fallback } = isRecord(field) ? field : ({} as JsonSchema);
  const kinds = Array.isArray(options) ? options.map(jsonTypeOf) : [type].flat();
  const types = [...new Set(kinds)].filter((kind) => kind !== 'null');
  return defined({
    type: types.length === 1 ? types[0] : undefined,
    default: fallback,
    required: listed ? undefined : false,
    description,
  }) as VariableDeclaration;
}

function fieldSchema({ type, required, description }: VariableDeclaration): JsonSchema {
  const schema = defined({
    type: type === 'any' ? undefined : type,
    ...(type === 'array' && { items: {} }),
    ...(type === 'object' && { properties: {}, additionalProperties: {} }),
    description,
  });
  return required === false ? nullable(schema) : schema;
}

/** The `input` key for these variables, and whether it also carries `inputSchema`. */
export function writeInput(
  variables: VariableDeclarations,
  inputSchema: unknown,
): { input?: object; carried: boolean } {
  const declared = Object.entries(variables);
  const defaults = declared.filter(([, variable]) => variable.default !== undefined);
  const withSchema = (schema: JsonSchema | undefined): object | undefined =>
    unlessEmpty(
      defined({
        schema: schema && toPicoschema(schema),
        default: unlessEmpty(Object.fromEntries(defaults.map(([name, variable]) => [name, variable.default]))),
        required: unlessEmpty(declared.filter(([, { required }]) => required).map(([name]) => name)),
      }),
    );

  const rich = isRecord(inputSchema) ? withSchema(inputSchema) : undefined;
  if (rich && readsAs(rich, { variables, inputSchema })) return { input: rich, carried: true };

  const typed = declared.filter(([, variable]) => Object.keys(variable).join() !== 'default');
  const schema = defined({
    type: 'object',
    properties: Object.fromEntries(typed.map(([name, variable]) => [name, fieldSchema(variable)])),
    required: unlessEmpty(typed.filter(([, { required }]) => required !== false).map(([name]) => name)),
    additionalProperties: false,
  });
  return { input: withSchema(typed.length > 0 ? schema : undefined), carried: false };
}

/** Metadata can be any JSON, so an `inputSchema` in it may be no schema at all, or no longer the variables' own. */
function readsAs(input: object, expected: object): boolean {
  try {
    return isDeepStrictEqual(readInput(input), expected);
  } catch {
    return false;
  }
}
