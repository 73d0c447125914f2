import {
  type AgentLabels,
  bindingKey,
  hiddenVersion,
  liveVersion,
  PRODUCTION,
  type PromptEntry,
} from '../catalog/index.js';
import { errorFrom } from '../core/index.js';
import { groupBy, own } from '../data/index.js';
import { type JsonSchema, SchemaError } from '../gate/index.js';
import { listModels } from '../model/index.js';
import { exampleErrors, outputRisks, type StoredAgent } from '../prompt/index.js';
import { type LintTarget, lintPrompt, type Project, projectOf, storedTarget } from './lint-prompt.js';
import type { Place, Problem } from './problem.js';
import { type Scan, scanFiles } from './read.js';

export interface LintSources {
  /** Files and folders. A file stands in for the stored prompt or agent of its name. */
  paths?: readonly string[];
  /** A store's prompts. Without them, what the files refer to and do not define is only a warning. */
  entries?: readonly PromptEntry[];
  agents?: readonly StoredAgent[];
  agentLabels?: readonly AgentLabels[];
}

/** Every problem in the files and the store, in order of place. */
export async function lintPrompts({
  paths = [],
  entries,
  agents = [],
  agentLabels = [],
}: LintSources): Promise<Problem[]> {
  const scan = await scanFiles(paths, new Set(entries?.map(({ name }) => name)));
  const project = projectOf(scan, entries, agents);
  const targets = [...project.prompts.values(), ...(entries ?? []).flatMap(otherLabelled)];
  const problems = [
    ...scan.problems,
    ...targets.flatMap((target) => lintPrompt(target, project)),
    ...targets.flatMap(brokenExamples),
    ...targets.flatMap(scopeWithoutBinding),
    ...agentExamples(project),
    ...danglingDefaults(project),
    ...bindingTies(project),
    ...unknownModels(project),
    ...labelledAgentProblems(scan, entries, agentLabels),
    ...changedOutputs(project, agents),
    ...(entries ?? []).flatMap(hiddenVersionProblems),
  ];
  const where = ({ path, prompt, agent }: Problem): string => path ?? prompt ?? agent ?? '';
  return problems.sort(
    (a, b) =>
      where(a).localeCompare(where(b), 'en') || (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0),
  );
}

/** The versions besides the live one that a label can send a call to. */
function otherLabelled(entry: PromptEntry): LintTarget[] {
  const labelled = new Set(Object.values(entry.labels));
  const live = liveVersion(entry);
  return entry.versions
    .filter((version) => version !== live && version.active && labelled.has(version.version))
    .map(storedTarget);
}

/** The definitions that a label has of its own, each among the prompts that its label gives. */
function labelledAgentProblems(
  scan: Scan,
  entries: readonly PromptEntry[] | undefined,
  agentLabels: readonly AgentLabels[],
): Problem[] {
  return [...new Set(agentLabels.flatMap(({ labels }) => Object.keys(labels)))].flatMap((label) => {
    const served = entries?.map((entry) => {
      const version = own(entry.labels, label) as number | undefined;
      return version === undefined ? entry : { ...entry, labels: { [PRODUCTION]: version } };
    });
    const agents = agentLabels.flatMap(({ labels }) => (own(labels, label) as StoredAgent | undefined) ?? []);
    const project = projectOf({ ...scan, agents: new Map() }, served, agents);
    return [
      ...agentExamples(project),
      ...danglingDefaults(project),
      ...unknownModels({ ...project, prompts: new Map() }),
    ].map((problem) => ({ ...problem, message: `In ${label}: ${problem.message}` }));
  });
}

/** A file's examples were checked against its own schema when it was read. */
function brokenExamples(target: LintTarget): Problem[] {
  return target.stored && target.content.output ? exampleProblems(target, target.content.output, '') : [];
}

/** An agent's schema wins over the prompt's, so the examples must also fit each agent that can be given the prompt. */
function agentExamples({ prompts, agents }: Project): Problem[] {
  const withExamples = [...prompts.values()].filter(({ content }) => content.examples);
  return [...agents.values()].flatMap(({ agent, place }): Problem[] => {
    const { id, type, output, defaultPromptTemplateId: preferred } = agent;
    if (!output) return [];
    const serves = ({ name, stored, content: { bind = {} } }: LintTarget): boolean => {
      if (preferred) return preferred === name || preferred === stored?.id;
      return bind.agentId ? bind.agentId === id : type !== undefined && bind.agentType === type;
    };
    try {
      return withExamples
        .filter((target) => serves(target) && JSON.stringify(target.content.output) !== JSON.stringify(output))
        .flatMap((target) => {
          // A prompt bound only to a type may never reach this agent.
          const isCertain = preferred || target.content.bind?.agentId;
          const problems = exampleProblems(target, output, `For the agent "${id}", `);
          return problems.map((problem) => ({ ...problem, severity: isCertain ? 'error' : 'warning' }));
        });
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      return [{ severity: 'error', rule: 'invalid', message: error.message, ...place('output') }];
    }
  });
}

function exampleProblems({ content, place }: LintTarget, schema: JsonSchema, lead: string): Problem[] {
  return exampleErrors(content.examples ?? [], schema).map(({ message, path }) => ({
    severity: 'error',
    rule: 'example-schema',
    message: lead + message,
    ...place(path),
  }));
}

function scopeWithoutBinding({ content: { bind }, place }: LintTarget): Problem[] {
  if (!bind || bind.agentId || bind.agentType) return [];
  const message = 'A tenant, domain or framework has no effect without an agentType or agentId to bind to.';
  return [{ severity: 'warning', rule: 'idle-scope', message, ...place(['bind']) }];
}

function danglingDefaults({ prompts, agents, entries }: Project): Problem[] {
  const rows = new Set(entries?.flatMap(({ versions }) => versions.filter(({ active }) => active).map(({ id }) => id)));
  return [...agents.values()].flatMap(({ agent: { id, defaultPromptTemplateId: preferred }, place }): Problem[] => {
    if (!preferred || prompts.has(preferred) || rows.has(preferred)) return [];
    const message = `The default prompt of "${id}", "${preferred}", is neither a live prompt nor an active row.`;
    const severity = entries ? 'error' : 'warning';
    return [{ severity, rule: 'dangling-default', message, ...place('defaultPromptTemplateId') }];
  });
}

/** A warning for a prompt, whose callers may all bring their own model, as those of a Genkit file do. */
function unknownModels({ prompts, agents }: Project): Problem[] {
  function check(model: StoredAgent['model'], severity: Problem['severity'], place: () => Place): Problem[] {
    const error = errorFrom(() => model && listModels([model].flat()));
    return error ? [{ severity, rule: 'unknown-model', message: error.message, ...place() }] : [];
  }
  return [
    ...[...prompts.values()].flatMap(({ content, place }) => check(content.model, 'warning', () => place(['model']))),
    ...[...agents.values()].flatMap(({ agent, place }) => check(agent.model, 'error', () => place('model'))),
  ];
}

/** A warning, since only the safety check knows who reads the output. */
function changedOutputs({ agents }: Project, stored: readonly StoredAgent[]): Problem[] {
  return stored.flatMap(({ id, output }) => {
    const file = agents.get(id);
    if (!output || !file?.agent.output) return [];
    return outputRisks(output, file.agent.output).map((message): Problem => {
      return { severity: 'warning', rule: 'changed-output', message, ...file.place('output') };
    });
  });
}

function bindingTies({ prompts }: Project): Problem[] {
  const bound = [...prompts.values()].filter(({ content: { bind } }) => bind?.agentId || bind?.agentType);
  const groups = groupBy(bound, ({ content: { bind = {} } }) => bindingKey(bind));
  return [...groups.values()].filter(isTie).flatMap((group) =>
    group.map((target, index): Problem => {
      const other = group[index === 0 ? 1 : 0]?.name;
      const message = `"${target.name}" and "${other}" have the same binding and scope, so their version numbers and ages decide which an agent gets. Narrow one with a domain, framework or agentId.`;
      return { severity: 'error', rule: 'binding-tie', message, ...target.place(['bind']) };
    }),
  );
}

/** SQL seeds a successor as a row of its own with a higher version, which is a choice and not a tie. */
function isTie(group: LintTarget[]): boolean {
  if (group.length < 2) return false;
  if (group.some(({ stored }) => !stored || stored.draft)) return true;
  const [highest, next] = group.map(({ stored }) => stored?.version ?? 0).sort((a, b) => b - a);
  return highest === next;
}

function hiddenVersionProblems(entry: PromptEntry): Problem[] {
  const version = hiddenVersion(entry);
  if (!version) return [];
  const message = `The production label on version ${liveVersion(entry)?.version} hides this newer seeded version. Promote it to make it live.`;
  return [{ severity: 'warning', rule: 'hidden-version', message, prompt: `${entry.name}@${version.version}` }];
}
