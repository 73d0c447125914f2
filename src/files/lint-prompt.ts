import { liveVersion, type PromptEntry } from '../catalog/index.js';
import { CuecardError, NotFoundError } from '../core/index.js';
import {
  compileUncached,
  type FieldPath,
  isPartialName,
  isUnknownField,
  MalformedPromptError,
  outdatedPartials,
  type PartialLookup,
  type PromptContent,
  type PromptVersion,
  pinPartials,
  type StoredAgent,
  variableShapes,
} from '../prompt/index.js';
import {
  inspectTemplate,
  type Position,
  type Template,
  type TemplateFacts,
  TemplateSyntaxError,
} from '../template/index.js';
import type { AgentInFile } from './agent-file.js';
import type { Place, Problem } from './problem.js';
import type { Scan } from './read.js';

/** A prompt to check: a file, or else the live version of a stored name. */
export interface LintTarget {
  name: string;
  content: PromptContent;
  /** Absent for a file. */
  stored?: PromptVersion;
  /** The template as its author sees it. */
  source: string;
  /** The place of a field, or of a position in `source`. */
  place(at: FieldPath | Position): Place;
}

type AgentLintTarget = Omit<AgentInFile, 'path'>;

/** What the store would hold if the files were pushed and released. */
export interface Project {
  prompts: ReadonlyMap<string, LintTarget>;
  agents: ReadonlyMap<string, AgentLintTarget>;
  /** Absent when no store was given, so that what the files lack may still exist. */
  entries?: readonly PromptEntry[];
}

export function projectOf(
  scan: Scan,
  entries: readonly PromptEntry[] | undefined,
  stored: readonly StoredAgent[],
): Project {
  const prompts = new Map<string, LintTarget>();
  for (const entry of entries ?? []) {
    const live = liveVersion(entry);
    if (live?.active) prompts.set(entry.name, storedTarget(live));
  }
  for (const [name, { prompt, body, path, locate }] of scan.prompts) {
    prompts.set(name, { name, content: prompt, source: body, place: (at) => ({ path, prompt: name, ...locate(at) }) });
  }
  const agents = new Map<string, AgentLintTarget>([
    ...stored.map((agent) => [agent.id, { agent, place: () => ({ agent: agent.id }) }] as const),
    ...scan.agents,
  ]);
  return { prompts, agents, entries };
}

export function storedTarget(stored: PromptVersion): LintTarget {
  const { name, version, template } = stored;
  const prompt = `${name}@${version}`;
  const place = (at: FieldPath | Position): Place =>
    'line' in at ? { prompt, line: at.line, column: at.column } : { prompt };
  return { name, content: stored, stored, source: template, place };
}

/** The engine supplies these itself. */
const BUILT_IN = ['domain', 'framework'];

/** The problems of one prompt: its row, its partials and its variables. */
export function lintPrompt(target: LintTarget, project: Project): Problem[] {
  const { name, content, stored } = target;
  const lookup: PartialLookup = (partial) => {
    const found = project.prompts.get(partial);
    return found && { name: partial, version: found.stored?.version ?? 0, template: found.content.template };
  };
  try {
    const pinned = stored ?? pinPartials(content, lookup, { name, keep: true });
    const { template } = compileUncached(pinned);
    const facts = inspectTemplate(target.source);
    return [
      ...outdatedPartialProblems(target, facts, lookup),
      ...undeclaredVariables(target, facts, template),
      ...undeclaredFields(target, facts, pinned),
      ...unusedVariables(target, template),
    ];
  } catch (error) {
    if (!(error instanceof CuecardError)) throw error;
    return compileProblems(target, error, project);
  }
}

function compileProblems({ source, place }: LintTarget, error: CuecardError, { entries }: Project): Problem[] {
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

function outdatedPartialProblems(
  { name, content, stored, place }: LintTarget,
  facts: TemplateFacts,
  lookup: PartialLookup,
): Problem[] {
  const fix = stored
    ? 'Push the prompt again, or run `cuecard includers --update` on the partial,'
    : 'Delete the key "cuecard.partials" and push';
  return outdatedPartials({ ...content, name }, lookup).map(({ partial, name: supplier, pinned }) => ({
    severity: 'warning',
    rule: 'outdated-partial',
    message: `It uses version ${pinned} of "${supplier}", which has changed since. ${fix} to take the change.`,
    ...place(facts.partials.find((tag) => tag.name === partial) ?? ['partials', partial]),
  }));
}

/** Only a prompt that describes its variables, beyond giving defaults, is held to describing them all. */
function undeclaredVariables(
  { content, stored, place }: LintTarget,
  facts: TemplateFacts,
  template: Template,
): Problem[] {
  const { variables = {} } = content;
  if (Object.values(variables).every((variable) => Object.keys(variable).join() === 'default')) return [];
  const known = new Set([...Object.keys(variables), ...BUILT_IN]);
  const inPartials = template.required.map((name) => ({ name, at: facts.partials[0] }));
  const uses = [...facts.variables.filter(({ scoped }) => !scoped).map((at) => ({ name: at.name, at })), ...inPartials];
  return uses.flatMap(({ name, at }): Problem[] => {
    if (known.has(name)) return [];
    known.add(name);
    const message = `The variable "${name}" is used but not declared. Declare it, or correct its spelling.`;
    return [{ severity: stored ? 'warning' : 'error', rule: 'undeclared-variable', message, ...place(at ?? []) }];
  });
}

function undeclaredFields({ stored, place }: LintTarget, facts: TemplateFacts, pinned: PromptContent): Problem[] {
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

function unusedVariables({ name: prompt, content, place }: LintTarget, template: Template): Problem[] {
  if (template.usesAll || isPartialName(prompt)) return [];
  const used = new Set([...template.variables, ...(template.hasHistory ? ['history'] : [])]);
  return Object.entries(content.variables ?? {})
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
