import { bindingKey, hiddenVersion, liveVersion, type PromptEntry } from '../catalog/index.js';
import { remember } from '../data/index.js';
import { type JsonSchema, SchemaError } from '../gate/index.js';
import { exampleErrors, type StoredAgent } from '../prompt/index.js';
import { lintPrompt } from './lint-prompt.js';
import { type Subject, storedSubject, type World, worldOf } from './lint-subject.js';
import type { Problem } from './problem.js';
import { scanFiles } from './read.js';

export interface LintSources {
  /** Files and folders. A file stands in for the stored prompt or agent of its name. */
  paths?: readonly string[];
  /** A store's prompts. Without them, what the files refer to and do not define is only a warning. */
  entries?: readonly PromptEntry[];
  agents?: readonly StoredAgent[];
}

/** Every problem in the files and the store, in order of place. */
export async function lintPrompts({ paths = [], entries, agents = [] }: LintSources): Promise<Problem[]> {
  const scan = await scanFiles(paths, new Set(entries?.map(({ name }) => name)));
  const world = worldOf(scan, entries, agents);
  const subjects = [...world.prompts.values(), ...(entries ?? []).flatMap(otherLabelled)];
  const problems = [
    ...scan.problems,
    ...subjects.flatMap((subject) => lintPrompt(subject, world)),
    ...subjects.flatMap(brokenExamples),
    ...subjects.flatMap(idleScope),
    ...agentExamples(world),
    ...danglingDefaults(world),
    ...ties(world),
    ...(entries ?? []).flatMap(hidden),
  ];
  const where = ({ path, prompt, agent }: Problem): string => path ?? prompt ?? agent ?? '';
  return problems.sort(
    (a, b) =>
      where(a).localeCompare(where(b), 'en') || (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0),
  );
}

/** The versions besides the live one that a label can send a call to. */
function otherLabelled(entry: PromptEntry): Subject[] {
  const labelled = new Set(Object.values(entry.labels));
  const live = liveVersion(entry);
  return entry.versions
    .filter((version) => version !== live && version.active && labelled.has(version.version))
    .map(storedSubject);
}

/** A file's examples were checked against its own schema when it was read. */
function brokenExamples(subject: Subject): Problem[] {
  return subject.stored && subject.content.output ? misfits(subject, subject.content.output, '') : [];
}

/** An agent's schema wins over the prompt's, so the examples must also fit each agent that can be given the prompt. */
function agentExamples({ prompts, agents }: World): Problem[] {
  const withExamples = [...prompts.values()].filter(({ content }) => content.examples);
  return [...agents.values()].flatMap(({ agent, place }): Problem[] => {
    const { id, type, output, defaultPromptTemplateId: preferred } = agent;
    if (!output) return [];
    const serves = ({ name, stored, content: { bind = {} } }: Subject): boolean => {
      if (preferred) return preferred === name || preferred === stored?.id;
      return bind.agentId ? bind.agentId === id : type !== undefined && bind.agentType === type;
    };
    try {
      return withExamples
        .filter((subject) => serves(subject) && JSON.stringify(subject.content.output) !== JSON.stringify(output))
        .flatMap((subject) => {
          // A prompt bound only to a type may never reach this agent.
          const isCertain = preferred || subject.content.bind?.agentId;
          const problems = misfits(subject, output, `For the agent "${id}", `);
          return problems.map((problem) => ({ ...problem, severity: isCertain ? 'error' : 'warning' }));
        });
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      return [{ severity: 'error', rule: 'invalid', message: error.message, ...place('output') }];
    }
  });
}

function misfits({ content, place }: Subject, schema: JsonSchema, lead: string): Problem[] {
  return exampleErrors(content.examples ?? [], schema).map(({ message, path }) => ({
    severity: 'error',
    rule: 'example-schema',
    message: lead + message,
    ...place(path),
  }));
}

function idleScope({ content: { bind }, place }: Subject): Problem[] {
  if (!bind || bind.agentId || bind.agentType) return [];
  const message = 'A domain or framework has no effect without an agentType or agentId to bind to.';
  return [{ severity: 'warning', rule: 'idle-scope', message, ...place(['bind']) }];
}

function danglingDefaults({ prompts, agents, entries }: World): Problem[] {
  const rows = new Set(entries?.flatMap(({ versions }) => versions.filter(({ active }) => active).map(({ id }) => id)));
  return [...agents.values()].flatMap(({ agent: { id, defaultPromptTemplateId: preferred }, place }): Problem[] => {
    if (!preferred || prompts.has(preferred) || rows.has(preferred)) return [];
    const message = `The default prompt of "${id}", "${preferred}", is neither a live prompt nor an active row.`;
    const severity = entries ? 'error' : 'warning';
    return [{ severity, rule: 'dangling-default', message, ...place('defaultPromptTemplateId') }];
  });
}

function ties({ prompts }: World): Problem[] {
  const groups = new Map<string, Subject[]>();
  for (const subject of prompts.values()) {
    const { bind } = subject.content;
    if (!bind?.agentId && !bind?.agentType) continue;
    remember(groups, bindingKey(bind), () => []).push(subject);
  }
  return [...groups.values()].filter(isTie).flatMap((group) =>
    group.map((subject, index): Problem => {
      const rival = group[index === 0 ? 1 : 0]?.name;
      const message = `"${subject.name}" and "${rival}" have the same binding and scope, so their version numbers and ages decide which an agent gets. Narrow one with a domain, framework or agentId.`;
      return { severity: 'error', rule: 'binding-tie', message, ...subject.place(['bind']) };
    }),
  );
}

/** SQL seeds a successor as a row of its own with a higher version, which is a choice and not a tie. */
function isTie(group: Subject[]): boolean {
  if (group.length < 2) return false;
  if (group.some(({ stored }) => !stored || stored.draft)) return true;
  const [highest, next] = group.map(({ stored }) => stored?.version ?? 0).sort((a, b) => b - a);
  return highest === next;
}

function hidden(entry: PromptEntry): Problem[] {
  const version = hiddenVersion(entry);
  if (!version) return [];
  const message = `The production label on version ${liveVersion(entry)?.version} hides this newer seeded version. Promote it to make it live.`;
  return [{ severity: 'warning', rule: 'hidden-version', message, prompt: `${entry.name}@${version.version}` }];
}
