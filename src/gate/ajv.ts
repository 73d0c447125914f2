import { createRequire } from 'node:module';
import type { Ajv, CodeKeywordDefinition, Options } from 'ajv';
import { isObject } from '../data/index.js';
import type { Allowance } from './allowance.js';
import { canonical } from './json.js';
import { patternCompiler } from './patterns.js';
import { type JsonSchema, SchemaError } from './schema.js';

// Ajv takes longer to load than the rest of the gate together, and `check` is synchronous: hence `require`.
const require = createRequire(import.meta.url);

/** Draft 7 writes a tuple as a list in `items`. Ajv's 2019 class reads that; its 2020 class reads all the rest. */
export type Dialect = '2019' | '2020';

function newAjv(dialect: Dialect, options: Options): Ajv {
  const Dialected: typeof Ajv = dialect === '2019' ? require('ajv/dist/2019.js') : require('ajv/dist/2020.js');
  return new Dialected({ strict: false, logger: false, ...options });
}

const schemaCheckers: Partial<Record<Dialect, Ajv>> = {};

export function assertValidSchema(schema: JsonSchema, dialect: Dialect): void {
  schemaCheckers[dialect] ??= newAjv(dialect, { validateFormats: false, code: { optimize: false } });
  const ajv = schemaCheckers[dialect];
  if (!ajv.validateSchema(schema)) {
    throw new SchemaError(`${ajv.errorsText(ajv.errors?.slice(0, 1), { dataVar: '#' })}.`);
  }
}

/** Ajv passes over a property called `__proto__`, so it gets a pattern for that key, hidden from the model. */
export function exposeProtoProperty(schema: JsonSchema): void {
  const declared = isObject(schema.properties) && Object.getOwnPropertyDescriptor(schema.properties, '__proto__');
  if (!declared) return;
  const value = { ...(schema.patternProperties as object), '^__proto__$': declared.value };
  Object.defineProperty(schema, 'patternProperties', { value });
}

/** The keywords that go through a whole value. */
const OVER_VALUE = [
  ...['minLength', 'maxLength', 'format', 'items', 'contains', 'unevaluatedItems', 'minProperties', 'maxProperties'],
  ...['additionalProperties', 'patternProperties', 'unevaluatedProperties', 'propertyNames'],
];
/** Those that go through a list of their own. */
const OVER_LIST = [
  'enum',
  'allOf',
  'anyOf',
  'oneOf',
  'required',
  'properties',
  'dependentRequired',
  'dependentSchemas',
];

export interface AjvSetup {
  dialect: Dialect;
  /** Whether to check `pattern` and `format`. */
  strings: boolean;
  /** Whether the schema names a key that every object inherits, such as `constructor`. Telling them apart is slower. */
  inheritedNames: boolean;
  /** Whether to find every error, with its data, rather than stop at the first. */
  thorough: boolean;
  /** What validation draws on, at each `$ref` and each keyword that loops. */
  allowance: Allowance;
}

/** An Ajv for one schema alone, so that `$id`s cannot collide and compiled code is freed with its gate. */
export function createAjv({ dialect, strings, inheritedNames, thorough, allowance }: AjvSetup): Ajv {
  const ajv = newAjv(dialect, {
    meta: false,
    validateSchema: false,
    ownProperties: inheritedNames,
    strictNumbers: true,
    inlineRefs: false,
    allErrors: thorough,
    verbose: thorough,
    validateFormats: strings,
    code: { optimize: false, regExp: Object.assign(patternCompiler(allowance), { code: 'patternCompiler()' }) },
  });
  // Draft 4's `id` is an annotation now, and Zod may write one.
  ajv.removeKeyword('id');
  if (strings) {
    const addFormats: typeof import('ajv-formats').default = require('ajv-formats');
    // The stock expression for `url` backtracks without bound.
    addFormats(ajv, { keywords: false }).addFormat(
      'url',
      (text) => /^(?:https?|ftp):\/\/\S+$/i.test(text) && URL.canParse(text),
    );
  } else {
    ajv.removeKeyword('pattern');
  }

  // Ajv compares objects pair by pair, and divides in binary: 19.99 would be no multiple of 0.01.
  ajv.removeKeyword('uniqueItems').addKeyword({
    keyword: 'uniqueItems',
    type: 'array',
    errors: false,
    error: { message: 'must not hold the same item twice' },
    validate(unique: boolean, items: unknown[]) {
      const texts = unique ? items.map(canonical) : [];
      for (const text of texts) allowance.pass(text);
      return new Set(texts).size === texts.length;
    },
  });
  ajv.removeKeyword('multipleOf').addKeyword({
    keyword: 'multipleOf',
    type: 'number',
    errors: false,
    error: { message: ({ schema }) => `must be a multiple of ${schema}` },
    validate: (step: number, value: number) =>
      Number.isInteger(step) ? value % step === 0 : Number((Math.round(value / step) * step).toPrecision(15)) === value,
  });

  const { _ }: typeof import('ajv') = require('ajv/dist/core.js');
  for (const keyword of ['$ref', '$dynamicRef', '$recursiveRef']) {
    const stock = ajv.getKeyword(keyword) as CodeKeywordDefinition;
    ajv.removeKeyword(keyword).addKeyword({
      ...stock,
      before: 'type',
      code(context) {
        context.gen.code(_`${context.gen.scopeValue('func', { ref: allowance.step })}(${context.data})`);
        stock.code(context);
      },
    });
  }
  for (const keyword of [...OVER_VALUE, ...OVER_LIST]) {
    // The definition is this Ajv's own copy. Changed in place, the keyword keeps its turn among the others.
    const definition = ajv.getKeyword(keyword) as CodeKeywordDefinition | false;
    if (!definition) continue;
    const { code } = definition;
    definition.code = (context, type) => {
      const { gen, data, schema } = context;
      const [ref, over] = OVER_LIST.includes(keyword)
        ? [allowance.turn, Object.keys(schema).length]
        : [allowance.pass, data];
      gen.code(_`${gen.scopeValue('func', { ref })}(${over})`);
      code(context, type);
    };
  }
  return ajv;
}
