// MCP gives a prompt its arguments as text. These turn variables into arguments, and the text back into values.
import type { PromptArgument } from '@modelcontextprotocol/server';
import { InputError } from '../../core/index.js';
import { groupBy, isRounded, own, parseJson, remember } from '../../data/index.js';
import {
  compilePrompt,
  compileUncached,
  type PromptVersion,
  variableShapes,
  variableUses,
} from '../../prompt/index.js';
import type { VariableDeclaration, VariableUse } from '../../template/index.js';
import { declaredType } from '../../template/internal.js';

/** The argument for the user's message, unless the prompt has a variable of this name. */
const INPUT = 'input';

/** How each type is written. `any` is JSON if it reads as that, and text if not. */
const SPELLINGS = {
  string: undefined,
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list in JSON',
  object: 'an object in JSON',
  any: 'text or JSON',
};
type ValueType = keyof typeof SPELLINGS;

interface Variable {
  type: ValueType;
  required: boolean;
  description: string | undefined;
}

const known = new WeakMap<PromptVersion, Map<string, Variable>>();

/** A version's arguments, the required ones first, since some clients fill them by position. */
export function argumentsOf(version: PromptVersion): PromptArgument[] {
  const variables = variablesOf(version);
  const listed = Array.from(variables, ([name, { required, description }]) => ({ name, required, description }));
  if (!variables.has(INPUT)) listed.push({ name: INPUT, required: false, description: "The user's message." });
  return listed.sort((a, b) => Number(b.required) - Number(a.required));
}

/** The input and the variables that a client's arguments stand for. The engine checks their types when it renders. */
export function readArguments(
  version: PromptVersion,
  given: Record<string, string>,
): { input: string | undefined; context: Record<string, unknown> } {
  const variables = variablesOf(version);
  const values = Object.entries(given).flatMap(([name, text]): [string, unknown][] => {
    const variable = variables.get(name);
    // Forms send a field that was left blank as empty text.
    if (text === '' && !variable?.required) return [];
    if (variable) return [[name, readValue(name, text, variable.type)]];
    if (name === INPUT) return [];
    if (compilePrompt(version).template.usesAll) return [[name, readValue(name, text, 'any')]];
    const names = argumentsOf(version).map((argument) => argument.name);
    throw new InputError(`"${version.name}" has no argument "${name}". It takes ${names.join(', ')}.`);
  });
  return { input: variables.has(INPUT) ? undefined : given[INPUT], context: Object.fromEntries(values) };
}

function readValue(name: string, text: string, type: ValueType): unknown {
  if (type === 'string') return text;
  const value = parseJson(type === 'boolean' ? text.toLowerCase() : text);
  if (type === 'any' && (typeof value !== 'object' || value === null)) {
    // Only what prints as it was written: "1.50" stays text.
    return value !== undefined && value !== null && String(value) === text ? value : text;
  }
  if (value === undefined) throw new InputError(`The argument "${name}" must be ${SPELLINGS[type]}.`);
  if (isRounded(value)) {
    throw new InputError(`The argument "${name}" holds a number with too many digits to stay exact. Make it a string.`);
  }
  return value;
}

function variablesOf(version: PromptVersion): Map<string, Variable> {
  return remember(known, version, () => {
    const { template, required } = compileUncached(version);
    const { variables: declared = {} } = version;
    const shapes = variableShapes(version);
    const usesByName = groupBy(variableUses(version), ({ name }) => name);

    function variable(name: string): Variable {
      const declaration = own(declared, name) as VariableDeclaration | undefined;
      const uses = usesByName.get(name) ?? [];
      const type = declaredType(declaration) ?? typeFromUses(uses);
      const choices = shapes.get(name)?.options?.map(String);
      const spelling = choices ? `one of ${choices.join(', ')}` : SPELLINGS[type];
      const hints = [
        spelling && `Give ${spelling}.`,
        declaration?.default !== undefined && `Default: ${JSON.stringify(declaration.default)}.`,
        !declaration && uses.every(({ scoped }) => scoped) && 'Leave it out if it is a field of another argument.',
      ];
      const description = followedBy(declaration?.description, hints.filter(Boolean).join(' '));
      return { type, required: required.includes(name), description };
    }
    return new Map([...Object.keys(declared), ...template.variables].map((name) => [name, variable(name)]));
  });
}

/** A description gets the full stop that it lacks, if more follows. */
function followedBy(description: string | undefined, hints: string): string | undefined {
  if (!description || !hints) return description || hints || undefined;
  return `${description.trimEnd().replace(/(?<![.!?:…。！？])$/u, '.')} ${hints}`;
}

/** What is printed or compared as a whole is text, so that pasted JSON or an id such as 007 stays as it is. */
function typeFromUses(uses: readonly VariableUse[]): ValueType {
  const whole = uses.filter(({ path }) => path.length === 1);
  if (whole.some(({ as }) => as === 'list' || as === 'messages')) return 'array';
  if (whole.length < uses.length || whole.some(({ structured }) => structured)) return 'any';
  return whole.length === 0 || whole.some(({ as, compared }) => as === 'value' || compared) ? 'string' : 'any';
}
