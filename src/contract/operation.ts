// What an entry of the table of operations says, and the types that follow from one.
import type { z } from 'zod';
import type { JsonObject } from '../data/index.js';
import type * as schemas from './schemas/index.js';

export type Schemas = typeof schemas;

/** All that is needed to type, check, serve, call and document one operation. */
export interface Operation {
  /** Below `/api`. No name goes in a path, where `..` and `%2F` would not survive proxies and URL parsers. */
  route: `${'GET' | 'POST'} /${string}`;
  /** The least role that may call it. */
  role: z.infer<Schemas['role']> | 'anyone';
  summary: string;
  /** The fields that the library's method takes as leading arguments. The others are its options. */
  args?: readonly string[];
  /** The fields of a GET's query or a POST's body. It is a function so that the table can load without Zod. */
  input(s: Schemas): Record<string, z.ZodType>;
  /** Absent when there is no result, which is a 204. */
  output?(s: Schemas): z.ZodType;
  /** It depends on recorded runs, so an engine first writes those that it has queued. */
  readsRuns?: true;
  /** An engine reads its catalog again afterwards, so that the next call sees the change. */
  changesCatalog?: true;
  /** For a caller below admin: refuses what only an admin may ask, and gives the fields to use. */
  forEditor?(fields: JsonObject, requireAdmin: (action: string) => void): JsonObject;
  /** The server logs it as a change, as it does every operation that takes an `actor`. */
  logged?: true;
  /** In bytes. `batch` is the server's limit for bulk uploads. */
  maxBody?: number | 'batch';
  /** This field is the request's body, as JSON Lines. The others go in the query. */
  upload?: string;
  /** The result is a stream: of server-sent events, or of JSON Lines. `output` is one piece of it. */
  stream?: 'events' | 'jsonl';
}

/** A group of the table, by the names of its methods. */
export type Operations = Record<string, Operation>;

type InputObject<Op extends Operation> = z.ZodObject<ReturnType<Op['input']>>;
/** The fields that a caller gives. */
export type InputOf<Op extends Operation> = z.input<InputObject<Op>>;
/** The same once they are checked, with defaults filled in. */
export type CheckedInputOf<Op extends Operation> = z.output<InputObject<Op>>;
export type OutputOf<Op> = Op extends { output(s: Schemas): infer Schema } ? z.output<Schema> : undefined;
export type OptionsOf<Op extends Operation> = Omit<InputOf<Op>, ArgsOf<Op>[number]>;

type ArgsOf<Op> = Op extends { args: infer Args extends readonly string[] } ? Args : [];
export type ResultOf<Op> = Op extends { stream: string }
  ? AsyncIterable<OutputOf<Op>>
  : Op extends { output: unknown }
    ? OutputOf<Op>
    : // biome-ignore lint/suspicious/noConfusingVoidType: it is what a function with no result returns.
      void;

/** The function that carries out an operation, on input that is already checked. */
export type Handler<Op extends Operation> = (input: CheckedInputOf<Op>) => Promise<ResultOf<Op>>;

/** An operation as the library offers it: its leading arguments, then its options. */
export type Method<Op extends Operation> = (
  ...args: [...Arguments<ArgsOf<Op>, InputOf<Op>>, ...OptionsArgument<OptionsOf<Op>>]
) => Op extends { stream: string } ? ResultOf<Op> : Promise<ResultOf<Op>>;

type Arguments<Names, Input> = Names extends readonly [infer First extends keyof Input, ...infer Rest]
  ? [...Argument<First, Input[First]>, ...Arguments<Rest, Input>]
  : [];
type Argument<Name, T> = undefined extends T ? Partial<Labelled<Name, T>> : Labelled<Name, T>;
type OptionsArgument<T> = [keyof T] extends [never] ? [] : object extends T ? [options?: T] : [options: T];

/** TypeScript cannot name a parameter after a string, so these are the names that editors show. */
type Labelled<Name, T> = Name extends keyof Labels<T> ? Labels<T>[Name] : [value: T];
interface Labels<T> {
  id: [id: T];
  name: [name: T];
  names: [names: T];
  version: [version: T];
  label: [label: T];
  prompt: [prompt: T];
  agent: [agent: T];
  batch: [batch: T];
  share: [share: T];
  archive: [archive: T];
}
