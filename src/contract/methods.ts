import type { z } from 'zod';
import { InputError } from '../core/index.js';
import { isObject, type JsonObject, remember } from '../data/index.js';
import type { Handler, Method, Operation, Operations, Schemas } from './operation.js';
import { STORE_OPERATIONS, type StoreOperations as Table } from './operations/index.js';

type HandlersOf<Group extends Operations> = { [Name in keyof Group]: Handler<Group[Name]> };
type MethodsOf<Group extends Operations> = { -readonly [Name in keyof Group]: Method<Group[Name]> };

/** What a store implements: a function for each operation, which takes checked input as one object. */
export type StoreHandlers = { [Group in keyof Table]: HandlersOf<Table[Group]> };
/** What callers use: a method for each operation, which checks its arguments. */
export type StoreMethods = { [Group in keyof Table]: MethodsOf<Table[Group]> };
export type AnyHandler = (input: JsonObject) => Promise<unknown>;

export interface InputSchema {
  shape: Record<string, z.ZodType>;
  /** Gives the fields with their defaults filled in, or throws. */
  parse(fields: unknown): JsonObject;
}

let schemas: Schemas | undefined;
const inputs = new Map<Operation, InputSchema>();

/** Loads Zod, which a process that only runs prompts never needs. */
export async function loadSchemas(): Promise<Schemas> {
  schemas ??= await import('./schemas/index.js');
  return schemas;
}

/** An operation's input schema, which is built on first use. */
export function inputOf(operation: Operation, s: Schemas): InputSchema {
  return remember(inputs, operation, () => {
    const shape = operation.input(s);
    const schema = s.fields(shape);
    return { shape, parse: (fields) => s.parse(schema, fields) };
  });
}

/** Makes a function for each operation of the store, from the member of `source` that has its group and name. */
export function mapOperations<Result extends StoreHandlers | StoreMethods>(
  source: Record<keyof Table, object>,
  make: (operation: Operation, member: AnyHandler) => unknown,
): Result {
  const groups = Object.entries<Operations>(STORE_OPERATIONS).map(([group, operations]) => {
    const members = source[group as keyof Table] as Record<string, AnyHandler>;
    const made = Object.entries(operations).map(([name, entry]) => [name, make(entry, members[name] as AnyHandler)]);
    return [group, Object.fromEntries(made)];
  });
  return Object.fromEntries(groups);
}

/** Gives each handler its method, so that SQLite, Postgres and a server all refuse the same input in the same way. */
export function createMethods(handlers: StoreHandlers): StoreMethods {
  return mapOperations(handlers, (operation, handle) => {
    async function method(...args: unknown[]): Promise<unknown> {
      const { shape, parse } = inputOf(operation, schemas ?? (await loadSchemas()));
      return handle(parse(toFields(operation, shape, args)));
    }
    async function* streaming(...args: unknown[]): AsyncGenerator<unknown> {
      yield* (await method(...args)) as AsyncIterable<unknown>;
    }
    return operation.stream ? streaming : method;
  });
}

/** A method's arguments as one object. */
function toFields({ args: names = [] }: Operation, shape: object, args: unknown[]): JsonObject {
  const leading = Object.fromEntries(names.map((name, index) => [name, args[index]]));
  const options = args[names.length];
  if (!isObject(options)) {
    // A method with no options may be passed to `map`, which adds an index.
    if (options == null || Object.keys(shape).length === names.length) return leading;
    throw new InputError('The options must be an object.');
  }
  const repeated = names.find((name) => options[name] !== undefined);
  if (repeated) throw new InputError(`The options cannot have "${repeated}", which is an argument of its own.`);
  return { ...options, ...leading };
}

/** Calls an operation's method with a request's fields as its arguments. */
export function callMethod(methods: StoreMethods, operation: Operation, fields: JsonObject): unknown {
  const { args: names = [] } = operation;
  const options = Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)));
  for (const [group, operations] of Object.entries<Operations>(STORE_OPERATIONS)) {
    const key = Object.keys(operations).find((name) => operations[name] === operation);
    const members = methods[group as keyof Table] as Record<string, (...args: unknown[]) => unknown>;
    if (key) return members[key]?.(...names.map((name) => fields[name]), options);
  }
  throw new Error(`${operation.route} is not an operation of the store.`);
}
