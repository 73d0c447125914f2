import { defined, objectOf, stringOf } from '../data/index.js';
import { VARIABLE_TYPES } from './column-types.js';
import type { Caller } from './schemas.js';
import { storableName } from './storable.js';

export type VariableType = (typeof VARIABLE_TYPES)[number];

/** In characters of JSON. */
const MAX_CALLER = 8_000;

/** A caller in the one form that is stored, whatever a client sent. Undefined if it names no target, or is too large. */
export function storableCaller(given: unknown): Caller | undefined {
  const fields = objectOf(given);
  const text = (key: keyof Caller): string | undefined => stringOf(fields[key]) && storableName(fields[key] as string);
  const flag = (key: keyof Caller): true | undefined => fields[key] === true || undefined;
  const variables = Object.entries(objectOf(fields.variables))
    .map(([name, type]) => [name, VARIABLE_TYPES.find((known) => known === type) ?? 'unknown'] as const)
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const caller = defined({
    agent: text('agent'),
    inCode: flag('inCode'),
    type: text('type'),
    defaultPrompt: text('defaultPrompt'),
    prompt: text('prompt'),
    version: text('version'),
    label: text('label'),
    tenant: text('tenant'),
    domain: text('domain'),
    framework: text('framework'),
    variables: Object.fromEntries(variables),
    model: text('model'),
    defaultModel: text('defaultModel'),
    ownOutput: flag('ownOutput'),
    tools: Array.isArray(fields.tools) ? fields.tools.filter((name) => typeof name === 'string').sort() : undefined,
    noGeneric: flag('noGeneric'),
  } satisfies Record<keyof Caller, unknown>);
  return (caller.agent || caller.prompt) && JSON.stringify(caller).length <= MAX_CALLER ? caller : undefined;
}
