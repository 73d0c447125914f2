import type { z } from 'zod';
import { CuecardError, InputError } from '../../core/index.js';
import type { Cuecard } from '../../engine/index.js';
import { type AccessKey, checkKeys, type Endpoint, type Role, toArguments } from '../../store/index.js';
import { type Doorkeeper, hasRole } from '../access/index.js';
import type { Http, Services } from '../context.js';

export type Fields = Record<string, unknown>;

export interface ApiServices extends Services {
  door: Doorkeeper;
}

/** What a handler has to work with. A route that is open to anyone has no `caller`. */
export interface Scope extends ApiServices {
  http: Http;
  caller: AccessKey;
  /** Fires if the client leaves. */
  signal: AbortSignal;
}

/** One route of the API: all that is needed to serve it, guard it and document it. */
export interface Route {
  method: 'GET' | 'POST';
  /** Below `/api`. */
  path: string;
  /** The least role that may call it. */
  role: Role | 'anyone';
  summary: string;
  /** The query of a GET, or the body of a POST. */
  input: z.ZodObject;
  /** Absent for a 204. */
  output?: z.ZodType;
  /** The response is a stream of server-sent events, and `output` is one of them. */
  streams?: true;
  /** Which side's body is JSON Lines. With `request`, the handler reads it, and `input` is the query. */
  lines?: 'request' | 'response';
  /** In bytes. `batch` is the limit for bulk uploads. */
  maxBody?: number | 'batch';
  /** It changes the store in the caller's name. */
  signed?: true;
  /** Gives the result, or a whole `Response`. */
  handle(fields: Fields, scope: Scope): unknown;
}

type Description = Omit<Route, 'handle' | 'input' | 'output'>;

/** A route whose input is checked against its schema. */
export function route<Input extends z.ZodObject, Output = void>(
  definition: Description & {
    input: Input;
    output?: z.ZodType<Output>;
    handle(input: z.output<Input>, scope: Scope): Promise<NoInfer<Output> | Response> | NoInfer<Output>;
  },
): Route {
  return { ...definition, handle: (fields, scope) => definition.handle(parse(definition.input, fields), scope) };
}

/**
 * A route that is one method of the store. The store checks its own arguments, so that a remote caller gets the very
 * errors that a local one does; `input` says which fields there are, and documents them.
 */
export function storeRoute<Output = void>(
  endpoint: Endpoint,
  definition: Omit<Description, 'method' | 'path'> & {
    input: z.ZodObject;
    output?: z.ZodType<Output>;
    operation(cuecard: Cuecard): (...args: never[]) => Promise<NoInfer<Output>>;
    /** For a caller below admin: refuses what only an admin may ask, and gives the fields to use. */
    forEditor?(fields: Fields, caller: AccessKey): Fields;
  },
): Route {
  const { operation, forEditor, input } = definition;
  const known = [...Object.keys(input.shape), ...(endpoint.signed ? ['actor'] : [])];
  return {
    ...endpoint,
    ...definition,
    async handle(given, { cuecard, caller }) {
      checkKeys(given, 'The request', known);
      const allowed = forEditor && !hasRole(caller, 'admin') ? forEditor(given, caller) : given;
      const fields = endpoint.signed ? { ...allowed, actor: caller.name } : allowed;
      try {
        return await operation(cuecard)(...(toArguments(endpoint, fields) as never[]));
      } catch (error) {
        // Where the store counted on the compiler for an argument's type, the schema names the fault.
        if (!(error instanceof CuecardError)) parse(input, given);
        throw error;
      }
    },
  };
}

export function parse<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new InputError(`The request is not valid. ${describeFaults(result.error)}`);
}

export function describeFaults({ issues }: z.ZodError): string {
  const faults = issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
  return `${faults.join('; ')}.`;
}
