import { CuecardError, NotFoundError } from '../core/index.js';
import {
  compilePrompt,
  isPartialName,
  isUnknownField,
  MalformedPromptError,
  outdatedPartials,
  type PartialLookup,
  type PromptContent,
  pinPartials,
  variableShapes,
} from '../prompt/index.js';
import { inspectTemplate, type TemplateFacts, TemplateSyntaxError } from '../template/index.js';
import type { Subject, World } from './lint-subject.js';
import type { Problem } from './problem.js';

/** The engine supplies these itself. */
const BUILT_IN = ['domain', 'framework'];

/** The problems of one prompt: its row, its partials and its variables. */
export function lintPrompt(subject: Subject, world: World): Problem[] {
  const { name, content, stored } = subject;
  const lookup: PartialLookup = (partial) => {
    const found = world.prompts.get(partial);
    return found && { name: partial, version: found.stored?.version ?? 0, template: found.content.template };
  };
  try {
    const pinned = stored ?? pinPartials(content, lookup, { name, keep: true });
    compilePrompt(pinned);
    const facts = inspectTemplate(subject.source);
    return [
      ...outdated(subject, facts, lookup),
      ...undeclaredVariables(subject, facts, pinned),
      ...undeclaredFields(subject, facts, pinned),
      ...unusedVariables(subject, pinned),
    ];
  } catch (error) {
    if (!(error instanceof CuecardError)) throw error;
    return unusable(subject, error, world);
  }
}

function unusable({ source, place }: Subject, error: CuecardError, { entries }: World): Problem[] {
  const { message, cause } = error;
  if (error instanceof MalformedPromptError) {
    return [
      { severity: 'error', rule: 'invalid', message, ...place(cause instanceof TemplateSyntaxError ? cause : []) },
    ];
  }
  // A file's syntax errors were reported when it was read, and a partial's are reported as its own.
  if (error instanceof TemplateSyntaxError) return [];
  if (!(error instanceof NotFoundError))
    return [{ severity: 'error', rule: 'invalid', message, ...place(['template']) }];
  const tag = inspectTemplate(source).partials.find(({ name }) => message.includes(`{{> ${name}}}`));
  return [{ severity: entries ? 'error' : 'warning', rule: 'missing-partial', message, ...place(tag ?? ['template']) }];
}

function outdated({ name, content, stored, place }: Subject, facts: TemplateFacts, lookup: PartialLookup): Problem[] {
  const cure = stored ? 'Save or push the prompt again' : 'Delete the key "cuecard.partials" and push';
  return outdatedPartials({ ...content, name }, lookup).map(({ partial, name: supplier, pinned }) => ({
    severity: 'warning',
    rule: 'outdated-partial',
    message: `It uses version ${pinned} of "${supplier}", which has changed since. ${cure} to take the change.`,
    ...place(facts.partials.find((tag) => tag.name === partial) ?? ['partials', partial]),
  }));
}

/** Only a prompt that describes its variables, beyond giving defaults, is held to describing them all. */
function undeclaredVariables({ stored, place }: Subject, facts: TemplateFacts, pinned: PromptContent): Problem[] {
  const { variables = {} } = pinned;
  if (Object.values(variables).every((variable) => Object.keys(variable).join() === 'default')) return [];
  const known = new Set([...Object.keys(variables), ...BUILT_IN]);
  const inPartials = compilePrompt(pinned).template.required.map((name) => ({ name, at: facts.partials[0] }));
  const uses = [...facts.variables.filter(({ scoped }) => !scoped).map((at) => ({ name: at.name, at })), ...inPartials];
  return uses.flatMap(({ name, at }): Problem[] => {
    if (known.has(name)) return [];
    known.add(name);
    const message = `The variable "${name}" is used but not declared. Declare it, or correct its spelling.`;
    return [{ severity: stored ? 'warning' : 'error', rule: 'undeclared-variable', message, ...place(at ?? []) }];
  });
}

function undeclaredFields({ stored, place }: Subject, facts: TemplateFacts, pinned: PromptContent): Problem[] {
  const shapes = variableShapes(pinned);
  return facts.variables
    .filter(({ scoped, path }) => !scoped && isUnknownField(shapes, path))
    .map((use) => ({
      severity: stored ? 'warning' : 'error',
      rule: 'undeclared-variable',
      message: `The field "${use.path.join('.')}" is used but not declared. Declare it, or correct its spelling.`,
      ...place(use),
    }));
}

function unusedVariables({ name: prompt, place }: Subject, pinned: PromptContent): Problem[] {
  const { template } = compilePrompt(pinned);
  if (template.usesAll || isPartialName(prompt)) return [];
  const used = new Set([...template.variables, ...(template.hasHistory ? ['history'] : [])]);
  return Object.entries(pinned.variables ?? {})
    .filter(([name]) => !used.has(name))
    .map(([name, variable]) =>
      Object.keys(variable).join() === 'default'
        ? {
            severity: 'warning',
            rule: 'dangling-default',
            message: `There is a default for "${name}", which the template does not use. Remove it, or correct its spelling.`,
            ...place(['variables', name, 'default']),
          }
        : {
            severity: 'warning',
            rule: 'unused-variable',
            message: `The variable "${name}" is declared but not used. Use it, or remove it.`,
            ...place(['variables', name]),
          },
    );
}
