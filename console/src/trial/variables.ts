import type { VariableDeclaration } from '../../../src/template/index.js';
import type { PromptContent } from '../api/index.js';
import { inspect } from '../code/index.js';
import { fromValueText, toValueText, type ValueText, valueProblem } from '../draft/index.js';

export interface Variable {
  name: string;
  declared?: VariableDeclaration;
  /** Stands in for a value that the preview was not given. Absent when the variable can do without one. */
  standIn?: unknown;
}

const TYPED_STAND_INS: Record<string, unknown> = { number: 0, integer: 0, boolean: false, array: [], object: {} };

/** The variables that a prompt or its partial uses or declares. */
export function variablesOf({ template, partials = {}, variables = {} }: PromptContent): Variable[] {
  const texts = [template, ...Object.values(partials).map((partial) => partial.template)];
  const uses = texts.flatMap((text) => inspect(text).variables);
  const names = new Set([...uses.filter(({ scoped }) => !scoped).map(({ name }) => name), ...Object.keys(variables)]);
  return [...names].map((name) => {
    const declared = Object.hasOwn(variables, name) ? variables[name] : undefined;
    const needs = uses.filter((use) => use.name === name && use.as !== 'condition');
    if (declared?.default !== undefined || !(declared?.required ?? needs.length > 0)) return { name, declared };
    const fields = needs.filter(({ path }) => path.length > 1);
    const standIn = fields.reduce<unknown>(
      (value, { path, as }) => placed(value, path.slice(1), as === 'value' ? `‹${path.join('.')}›` : []),
      fields.length > 0
        ? {}
        : (TYPED_STAND_INS[declared?.type ?? ''] ?? (needs.some(({ as }) => as !== 'value') ? [] : `‹${name}›`)),
    );
    return { name, declared, standIn };
  });
}

/** A variable's declared type, or else the fields and lists that the template reads from it. */
export function schemaOfVariable({ declared, standIn = declared?.default }: Variable): object | undefined {
  const read = schemaLike(standIn);
  return declared?.type ? { ...read, type: declared.type } : read;
}

function schemaLike(value: unknown): object | undefined {
  if (value == null || typeof value === 'string') return undefined;
  if (Array.isArray(value)) return { type: 'array' };
  if (typeof value !== 'object') return { type: typeof value };
  const fields = Object.entries(value).map(([name, field]) => [name, schemaLike(field) ?? {}]);
  return { type: 'object', properties: Object.fromEntries(fields) };
}

/** The sample values, with a stand-in of the right type at each missing path, such as `customer.name`. */
export function withStandIns(
  values: Record<string, ValueText>,
  missing: readonly string[],
  variables: readonly Variable[],
): Record<string, ValueText> {
  const filled = new Map(Object.entries(values));
  for (const path of missing) {
    const [name = '', ...fields] = path.split('.');
    const standIn = variables.find((variable) => variable.name === name)?.standIn;
    const leaf = fields.reduce((value, field) => Object(value)[field], standIn) ?? `‹${path}›`;
    const typed = filled.get(name);
    const given = typed?.text && !valueProblem(typed) ? fromValueText(typed) : standIn;
    filled.set(name, toValueText(placed(given, fields, leaf)));
  }
  return Object.fromEntries(filled);
}

function placed(into: unknown, [key, ...rest]: readonly string[], leaf: unknown): unknown {
  if (key === undefined) return into ?? leaf;
  const fields = new Map(typeof into === 'object' && into ? Object.entries(into) : []);
  return Object.fromEntries(fields.set(key, placed(fields.get(key), rest, leaf)));
}
