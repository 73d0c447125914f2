import { type GateResult, reject } from './result.js';
import type { JsonSchema } from './schema.js';
import type { Validator } from './validator.js';

export function createDecider(
  _schema: JsonSchema,
  validator: Validator,
  _standard: boolean,
): (text: string) => GateResult {
  return (text) => {
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch {
      return reject('syntax', 'The reply is not JSON.');
    }
    return validator.isValid(value)
      ? { ok: true, value, repairs: [] }
      : { ok: false, issues: validator.explain(value) };
  };
}
