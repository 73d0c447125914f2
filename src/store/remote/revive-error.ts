import { OutputError, RefusalError, ToolLoopError } from '../../agent/index.js';
import {
  AccessError,
  ConflictError,
  CuecardError,
  InputError,
  LimitError,
  NotFoundError,
  StoreError,
} from '../../core/index.js';
import { SchemaError } from '../../gate/index.js';
import { ModelError, ModelTimeoutError } from '../../model/index.js';
import { FieldError, MalformedPromptError, PromptFileError } from '../../prompt/index.js';
import { MissingVariablesError, TemplateSyntaxError } from '../../template/index.js';
import type { WireError } from './wire-error.js';

const CLASSES = new Map<string, { prototype: CuecardError }>(
  Object.entries({
    AccessError,
    ConflictError,
    FieldError,
    InputError,
    LimitError,
    MalformedPromptError,
    MissingVariablesError,
    ModelError,
    ModelTimeoutError,
    NotFoundError,
    OutputError,
    PromptFileError,
    RefusalError,
    SchemaError,
    StoreError,
    TemplateSyntaxError,
    ToolLoopError,
  }),
);

/** The server's error as an instance of its own class. The constructors are passed over: they would word it anew. */
export function reviveError({ message, ...fields }: WireError): CuecardError {
  const error = Object.assign(new CuecardError(message, fields), fields);
  return Object.setPrototypeOf(error, (CLASSES.get(fields.name) ?? CuecardError).prototype);
}
