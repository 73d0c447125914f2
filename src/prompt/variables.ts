import { defined, isRecord } from '../data/index.js';
import { checkVariables, type VariableDeclaration } from '../template/index.js';
import { FieldError, type FieldPath } from './errors.js';
import { kindOf, readJson, readOptionalText, readRecord, readText } from './fields.js';

const DECLARATION_KEYS = ['type', 'default', 'required', 'description'];
const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'any'];

/** Reads name to default, name to declaration, or a mixture. A default that is an object can be `{ default: … }`. */
export function readVariables(json: unknown): Record<string, VariableDeclaration> {
  return Object.fromEntries(
    Object.entries(readRecord(json ?? {}, ['variables']))
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [
        readText(name, ['variables']),
        readDeclaration(isDeclaration(value) ? value : { default: value }, ['variables', name]),
      ]),
  );
}

/** One sure sign is enough, so that a declaration with a misspelt key is an error, and not an object to print. */
function isDeclaration(value: unknown): boolean {
  if (!isRecord(value)) return false;
  if (Object.hasOwn(value, 'default') || typeof value.required === 'boolean' || isType(value.type)) return true;
  return Object.keys(value).every((key) => DECLARATION_KEYS.includes(key));
}

function isType(value: unknown): value is VariableDeclaration['type'] {
  return TYPES.includes(value as string);
}

function readDeclaration(value: unknown, path: FieldPath): VariableDeclaration {
  const fields = readRecord(value, path, DECLARATION_KEYS);
  const type = fields.type === 'any' ? undefined : (fields.type ?? undefined);
  const required = fields.required ?? undefined;
  if (type !== undefined && !isType(type)) {
    throw new FieldError(
      [...path, 'type'],
      `must be one of ${TYPES.join(', ')}. If this object is the variable's default, write { default: … }.`,
    );
  }
  if (required !== undefined && typeof required !== 'boolean') {
    throw new FieldError([...path, 'required'], `must be true or false, not ${kindOf(required)}.`);
  }
  const fallback = fields.default === undefined ? undefined : readJson(fields.default, [...path, 'default']);
  try {
    checkVariables({ fallback: { type } }, { fallback });
  } catch (error) {
    throw new FieldError([...path, 'default'], `must be of type ${type}, not ${kindOf(fallback)}.`, error);
  }
  const description = readOptionalText(fields.description, [...path, 'description']);
  return defined({ type, default: fallback, required, description });
}
