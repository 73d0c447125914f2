import { defined, unlessEmpty } from '../data/index.js';
import type { JsonSchema } from '../gate/index.js';
import { allows, alternatives, type Shape, shapesOf } from '../gate/internal.js';
import { FieldError } from './errors.js';
import { readJsonField, readOptionalText, readRecord } from './fields.js';
import type { SignalFields } from './version.js';

/** Checks the `signals` of a prompt or an agent. */
export function readSignals(value: unknown): SignalFields {
  const signals = readRecord(readJsonField(value, ['signals']), ['signals'], ['confidence', 'grounding', 'sources']);
  const grounding = readRecord(signals.grounding ?? {}, ['signals', 'grounding']);
  for (const [field, rule] of Object.entries(grounding)) {
    if (rule !== 'quote' && rule !== 'id' && rule !== 'exempt') {
      throw new FieldError(['signals', 'grounding', field], 'must be "quote", "id" or "exempt".');
    }
  }
  const { sources = [] } = signals;
  if (!Array.isArray(sources) || sources.some((name) => typeof name !== 'string')) {
    throw new FieldError(['signals', 'sources'], 'must be a list of names of variables or tools.');
  }
  return defined({
    confidence: readOptionalText(signals.confidence, ['signals', 'confidence']),
    grounding: unlessEmpty(grounding as SignalFields['grounding']),
    sources: unlessEmpty(sources),
  });
}

/** An error for each signal that would do nothing, because the schema lacks its field. */
export function signalErrors({ grounding = {}, confidence }: SignalFields, schema: JsonSchema): FieldError[] {
  const lacks = (path: readonly string[]): boolean => !mayHold(shapesOf(schema).root, path);
  const reason = "is not a field of the output's schema. A path has dots between its keys";
  const errors = Object.entries(grounding)
    .filter(([field, rule]) => rule !== 'exempt' && field !== '' && lacks(field.split('.')))
    .map(([field]) => new FieldError(['signals', 'grounding', field], `${reason}, and no list indexes.`));
  // Confidence is one value, so its path may index a list.
  if (confidence && lacks(confidence.split('.').filter((key) => !/^\d+$/.test(key)))) {
    errors.push(new FieldError(['signals', 'confidence'], `names "${confidence}", which ${reason}.`));
  }
  return errors;
}

/** A path passes through lists. An object that declares no keys, or gives a schema for others, may have any. */
function mayHold(shape: Shape, path: readonly string[], lists: readonly Shape[] = []): boolean {
  const [key, ...rest] = path;
  if (key === undefined) return true;
  return alternatives(shape).some((each) => {
    if (each.keys.has(path.join('.'))) return true;
    const member = each.member(key);
    const mayHaveKey = each.keys.has(key) || each.keys.size === 0 || member.schemas.length > 0;
    if (allows(each, 'object') && mayHaveKey && mayHold(member, rest)) return true;
    const isNewList = each.types?.has('array') && !lists.includes(each);
    return isNewList && mayHold(each.member(0), path, [...lists, each]);
  });
}
