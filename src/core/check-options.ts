// An option that is misspelt would otherwise do nothing, and say nothing.
import { InputError } from './errors.js';

/** The options by which a chain or a graph says whom its calls are for. */
export const CALLER_OPTIONS = ['tenant', 'unit', 'sessionId'] as const;

/** Names that other libraries use, by ours. */
const OTHER_NAMES = new Map([
  ['tenant', /^(tenant|org|organi[sz]ation|workspace)(_?id)?$/i],
  ['unit', /^(user|customer|account|distinct|unit)(_?id)?$/i],
  ['sessionId', /^(session|thread|conversation|chat)(_?id)?$/i],
  ['label', /^env(ironment)?$/],
  ['context', /^(variables|vars|values|params)$/],
  ['output', /^(schema|output_?(schema|type)|response_?format)$/i],
  ['parameters', /^(schema|input_?schema)$/i],
  ['instructions', /^system(_?prompt)?$/i],
  ['signal', /^abortSignal$/],
  ['timeoutMs', /^timeout$/],
]);

/** Refuses anything but an object with only the known options. `owner` is whose they are, such as "an agent". */
export function checkOptions<T extends object>(options: T, owner: string, known: readonly (keyof T & string)[]): T {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw new InputError(`The options of ${owner} must be an object, with any of: ${known.join(', ')}.`);
  }
  const [name] = unknownNames(options, known);
  if (name === undefined) return options;
  throw unknownOption(name, owner, didYouMean(name, known) ?? `Known: ${known.join(', ')}.`);
}

/** For options that hold other code's too, such as LangChain's: refuses only a name that stands in for a known one. */
export function refuseMisspelt(options: unknown, owner: string, known: readonly string[]): void {
  if (typeof options !== 'object' || options === null) return;
  for (const name of unknownNames(options, known)) {
    const absent = known.filter((option) => Reflect.get(options, option) === undefined);
    const hint = didYouMean(name, absent);
    if (hint) throw unknownOption(name, owner, hint);
  }
}

function unknownNames(options: object, known: readonly string[]): string[] {
  return Object.keys(options).filter((name) => !known.includes(name) && Reflect.get(options, name) !== undefined);
}

export function unknownOption(name: string, owner: string, hint: string): InputError {
  return new InputError(`\`${name}\` is not an option of ${owner}. ${hint}`);
}

export function didYouMean(name: string, known: readonly string[]): string | undefined {
  const meant = known.find((option) => OTHER_NAMES.get(option)?.test(name)) ?? likelyMeant(name, known);
  return meant && `Did you mean \`${meant}\`?`;
}

/** The known word that differs from `word` only by case, separators, or one typo. */
export function likelyMeant(word: string, known: readonly string[]): string | undefined {
  const fold = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, '');
  const typed = fold(word);
  return known.find((candidate) => {
    const right = fold(candidate);
    let at = 0;
    while (at < typed.length && typed[at] === right[at]) at++;
    const agree = (a: number, b: number): boolean => typed.slice(at + a) === right.slice(at + b);
    const swapped = typed[at] === right[at + 1] && typed[at + 1] === right[at] && agree(2, 2);
    return agree(1, 1) || agree(0, 1) || agree(1, 0) || swapped;
  });
}
