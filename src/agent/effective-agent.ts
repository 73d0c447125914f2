import type { Catalog } from '../catalog/index.js';
import { InputError, messageOf, NotFoundError } from '../core/index.js';
import { remember } from '../data/index.js';
import { gateFor } from '../gate/index.js';
import { MalformedPromptError, type StoredAgent } from '../prompt/index.js';
import { type AgentFields, agent, isAgent, type SomeAgent } from './agent.js';
import type { PromptTarget, Target } from './run.js';

const FILLED_FIELDS = [
  'type',
  'description',
  'domain',
  'framework',
  'defaultPromptTemplateId',
  'model',
  'output',
] as const satisfies (keyof AgentFields)[];

// A row keeps its identity until it changes, so everything cached on the agents made here lasts as long.
const fromRow = new WeakMap<StoredAgent, SomeAgent>();
const filledFromRow = new WeakMap<StoredAgent, WeakMap<SomeAgent, SomeAgent>>();

/** Any target in its longest form. */
export function spellOut(target: Target): PromptTarget {
  if (typeof target === 'string' || isAgent(target)) return { agent: target };
  if (target?.prompt != null || target?.draft || target?.agent) return target;
  throw new InputError("Give something to run: an agent from agent(), a stored agent's id, or { prompt: { id } }.");
}

/** The stored agent with this id; or the agent from code, with its unset fields taken from the row with its id. */
export function effectiveAgent(catalog: Catalog, given: SomeAgent | string): SomeAgent {
  const row = catalog.agents.get(typeof given === 'string' ? given : given.id);
  if (row && (typeof given === 'string' || !given.output)) checkOutput(row);
  if (typeof given === 'string') {
    if (row) return remember(fromRow, row, () => agent<unknown>(row));
    const hint = catalog.prompts.has(given)
      ? ` To run the prompt of that name, pass { prompt: { id: '${given}' } }.`
      : '';
    throw new NotFoundError('agent', `No stored agent has the id '${given}'.${hint}`);
  }
  if (!row) return given;
  return remember(
    remember(filledFromRow, row, () => new WeakMap()),
    given,
    () => ({ ...given, ...Object.fromEntries(FILLED_FIELDS.map((field) => [field, given[field] ?? row[field]])) }),
  );
}

/** SQL can store what is not JSON, and JSON that is not a schema. */
function checkOutput({ id, problem, output }: StoredAgent): void {
  const malformed = (column: string, reason: string, cause?: unknown): Error =>
    new MalformedPromptError({ table: 'agent_definitions', row: id, column, reason, cause });
  if (problem) throw malformed(problem.column, problem.message);
  try {
    if (output) gateFor(output);
  } catch (cause) {
    throw malformed('output_schema_json', messageOf(cause), cause);
  }
}
