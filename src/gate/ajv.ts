import type { Ajv, Options } from 'ajv';
import { isObject } from '../data/index.js';
import { canonical } from './json.js';
import { loadAjv2019, loadAjv2020, loadAjvFormats } from './packages.cjs';
import type { Patterns } from './patterns.js';
import { type JsonSchema, listSubschemas, SchemaError } from './schema.js';
import { alternatives, type Shape, type Shapes } from './shape.js';

/** Draft 7 writes a tuple as a list in `items`. Ajv's 2019 class reads that; its 2020 class reads all the rest. */
export type SchemaDraft = '2019' | '2020';

function newAjv(dialect: SchemaDraft, options: Options): Ajv {
  const AjvClass = dialect === '2019' ? loadAjv2019() : loadAjv2020();
  return new AjvClass({ strict: false, logger: false, ...options });
}

const schemaCheckers: Partial<Record<SchemaDraft, Ajv>> = {};

export function assertValidSchema(schema: JsonSchema, dialect: SchemaDraft): void {
  schemaCheckers[dialect] ??= newAjv(dialect, { validateFormats: false, code: { optimize: false } });
  const ajv = schemaCheckers[dialect];
  if (!ajv.validateSchema(schema)) {
    throw new SchemaError(`${ajv.errorsText(ajv.errors?.slice(0, 1), { dataVar: '#' })}.`);
  }
}

/** Refuses a schema that refers to itself without end, or under which Ajv would pass an invalid value. */
export function assertCheckable({ subschemas, of }: Shapes): void {
  const uses = (keyword: string): boolean => [...subschemas.keys()].some((part) => keyword in part);
  const closesObjects = uses('unevaluatedProperties');
  const mayBeDraft7 = uses('definitions');
  for (const [part, path] of subschemas) {
    const refuse = (problem: string): never => {
      throw new SchemaError(`"#${path}" ${problem}`);
    };
    if (mayBeDraft7 && path !== '' && /^[^#]/.test(String(part.$id ?? '')) && '$ref' in part) {
      refuse('has $id beside $ref, which the drafts read differently. Move the $ref into an allOf.');
    }
    const { schemas, keys } = of(part);
    const branching = ['contains', 'anyOf', 'oneOf', 'if'].find((keyword) => schemas.some((each) => keyword in each));
    if ('unevaluatedItems' in part && branching) {
      refuse(`has unevaluatedItems with ${branching}, which cannot be checked correctly. Use items.`);
    }
    const tested = alternatives(of(part.if));
    const isDeclared = (shape: Shape): boolean =>
      [...shape.keys].every((key) => keys.has(key)) && !shape.schemas.some((each) => 'patternProperties' in each);
    if (closesObjects && !tested.every(isDeclared)) {
      refuse(
        'has an "if" on keys that it does not declare, so unevaluatedProperties cannot be checked. Add them to its properties.',
      );
    }
  }
}

const STEP_KEYWORD = 'cuecardStep';

/** A copy of the schema with what Ajv needs added, which the model is not shown. */
export function prepareForAjv(schema: JsonSchema): JsonSchema {
  const copy = structuredClone(schema);
  const subschemas = listSubschemas(copy);
  const paths = new Set(subschemas.values());

  // Anywhere but in a literal, since a reference may point under a keyword that we do not know.
  function countReferences(node: unknown): void {
    if (typeof node !== 'object' || node === null) return;
    for (const [key, member] of Object.entries(node)) {
      const isLiteral = (key === 'const' || key === 'enum') && subschemas.has(node as JsonSchema);
      if (!isLiteral) countReferences(member);
      if (typeof member !== 'string') continue;
      if (key === '$dynamicRef' || key === '$recursiveRef') throw new SchemaError(`${key} is not supported. Use $ref.`);
      if (key !== '$ref') continue;
      const path = decodeURIComponent(member.slice(member.indexOf('#') + 1));
      if (/\/(?:const|enum)(?:\/|$)/.test(path) && !paths.has(path)) {
        throw new SchemaError(`$ref "${member}" points into a value. Put the schema in $defs.`);
      }
      Object.assign(node, { [STEP_KEYWORD]: true });
    }
  }
  countReferences(copy);

  for (const part of subschemas.keys()) {
    // Draft 7 writes an anchor as an `$id`.
    if (typeof part.$id === 'string' && /^#./.test(part.$id)) {
      part.$anchor = part.$id.slice(1);
      delete part.$id;
    }
    // Ajv passes over a property called `__proto__`, but not over a pattern for that key.
    const proto = isObject(part.properties) && Object.getOwnPropertyDescriptor(part.properties, '__proto__');
    if (proto) part.patternProperties = { ...(part.patternProperties as object), '^__proto__$': proto.value };
  }
  return copy;
}

export interface AjvSetup {
  dialect: SchemaDraft;
  checkPatterns: boolean;
  checkFormats: boolean;
  /** Whether the schema names a key that every object inherits, such as `constructor`. Telling them apart is slower. */
  inheritedNames: boolean;
  /** Whether to find every error, with its data, rather than stop at the first. */
  thorough: boolean;
  patterns: Patterns;
  /** Called before each reference is followed. */
  step(): boolean;
}

/** An Ajv for one schema alone, so that `$id`s cannot collide and compiled code is freed with its gate. */
export function createAjv(setup: AjvSetup): Ajv {
  const { dialect, checkPatterns, checkFormats, inheritedNames, thorough, patterns, step } = setup;
  const ajv = newAjv(dialect, {
    meta: false,
    validateSchema: false,
    ownProperties: inheritedNames,
    strictNumbers: true,
    inlineRefs: false,
    allErrors: thorough,
    verbose: thorough,
    validateFormats: checkFormats,
    code: { optimize: false, regExp: Object.assign(patterns.compile, { code: 'patterns.compile' }) },
  });
  // Draft 4's `id` is an annotation now, and Zod may write one.
  ajv.removeKeyword('id');
  if (!checkPatterns) ajv.removeKeyword('pattern');
  if (checkFormats) {
    // The stock expression for `url` backtracks without bound.
    loadAjvFormats()(ajv, { keywords: false }).addFormat(
      'url',
      (text) => /^(?:https?|ftp):\/\/\S+$/i.test(text) && URL.canParse(text),
    );
  }

  // Ajv compares objects pair by pair, and divides in binary: 19.99 would be no multiple of 0.01.
  ajv.removeKeyword('uniqueItems').addKeyword({
    keyword: 'uniqueItems',
    type: 'array',
    errors: false,
    error: { message: 'must not hold the same item twice' },
    validate: (unique: boolean, items: unknown[]) => !unique || new Set(items.map(canonical)).size === items.length,
  });
  ajv.removeKeyword('multipleOf').addKeyword({
    keyword: 'multipleOf',
    type: 'number',
    errors: false,
    error: { message: ({ schema }) => `must be a multiple of ${schema}` },
    validate: (unit: number, value: number) =>
      Number.isInteger(unit) ? value % unit === 0 : Number((Math.round(value / unit) * unit).toPrecision(15)) === value,
  });
  ajv.addKeyword({ keyword: STEP_KEYWORD, before: '$ref', errors: false, validate: step });
  return ajv;
}
