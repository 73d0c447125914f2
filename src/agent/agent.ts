import { checkOptions, InputError, messageOf } from '../core/index.js';
import { gateFor, type InferOutput, type Schema } from '../gate/index.js';
import { checkSettingNames, type ModelChoice, type ModelSettings } from '../model/index.js';
import { checkReference, type PromptReference, readSignals, type SignalFields } from '../prompt/index.js';
import type { RunRecord } from '../record/index.js';
import { AgentCodeError } from './errors.js';
import { listTools, type Tool, type Toolset } from './tool.js';

/** What the application knows at the time of a call. Its own properties fill the template's placeholders. */
export type Context = Readonly<Record<string, unknown>>;

type MaybePromise<T> = T | Promise<T>;

/** Chooses the prompt for one call. Returning nothing leaves it to the store; throwing stops the run. */
export type PromptFunction<C = Context, Name extends string = string> = (call: {
  agent: { name: string; model?: ModelChoice };
  context: C;
}) => MaybePromise<NamedReference<Name> | null | undefined>;

/** Checks an output that fits the schema. Returning text rejects it, and the model is asked again with that text. */
export type OutputCheck<Output, C = Context> = (
  output: Output,
  call: { context: C; signal?: AbortSignal },
) => MaybePromise<string | readonly string[] | null | undefined>;

/** When a run goes to the review queue. */
export interface ReviewPolicy {
  /** Its confidence is known, and below this. */
  confidenceBelow?: number;
  /** Every reply was rejected. Default true. */
  failed?: boolean;
  /** The hallucination proxy found a specific that is not in the sources. */
  ungrounded?: boolean;
  /** This fraction of runs, at random. */
  sample?: number;
  /** Called after the run has returned, with its whole record. If it throws, the run is flagged. */
  when?: (run: RunRecord) => boolean;
}

/** Limits on one run. A call's options override the agent's, which override the engine's. */
export interface RunLimits {
  /** How often a rejected reply is asked for again. Default 2. */
  maxReasks?: number;
  /**
   * What becomes of a value that comes with prose. `'confirm'`, the default, asks the model to confirm it, which counts
   * as a re-ask; a stock phrase such as "Here is the JSON:" needs none. `'accept'` takes it, and `'reject'` allows no prose.
   */
  prose?: 'confirm' | 'accept' | 'reject';
  /** How many rounds of tool calls the model may make. Default 10. */
  maxToolRounds?: number;
  /** For each request to the model, with its retries. Default 5 minutes, and 15 in the gateway. */
  timeoutMs?: number;
  /** How often a request that failed in transit is sent again. Default 2. */
  maxRetries?: number;
}

/** The fields that a stored agent with the same id fills in where code leaves them unset. */
export interface AgentFields {
  type?: string;
  description?: string;
  domain?: string;
  framework?: string;
  defaultPromptTemplateId?: string;
  model?: ModelChoice;
  output?: Schema;
}

/** What `agent()` takes. */
export interface AgentConfig<Output = string, C = Context, Name extends string = string>
  extends AgentFields,
    RunLimits {
  name: string;
  /** Defaults to the name. */
  id?: string;
  /** Goes before the prompt in the system message, and is never rendered. */
  instructions?: string;
  prompt?: NamedReference<Name> | PromptFunction<C, Name>;
  tools?: Toolset;
  settings?: ModelSettings;
  checks?: readonly OutputCheck<Output, C>[];
  /** The application's own confidence in an output, from 0 to 1. */
  confidence?: (output: Output, call: { context: C }) => number | null | undefined;
  signals?: SignalFields;
  review?: ReviewPolicy;
}

/** An agent made by `agent()`: frozen configuration, with no state. */
export interface Agent<Output = string, C = Context> extends Readonly<Omit<AgentConfig<Output, C>, 'tools'>> {
  readonly id: string;
  readonly tools: readonly Tool[];
  /** The reference that the agent's own `prompt` gives for this context, if any. */
  getPrompt(context?: C): Promise<PromptReference | undefined>;
}

/** Empty until `cuecard types` declares each stored prompt's `variables` and `output` in it. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be filled in by a declaration file.
export interface StoredPrompts {}

/** The same for each stored agent, by its id. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be filled in by a declaration file.
export interface StoredAgents {}

/** A name that is written out must be a declared one, once any are declared. */
export type KnownName<Name, Among = StoredPrompts> = string extends Name
  ? Name
  : [keyof Among] extends [never]
    ? Name
    : keyof Among;

/** A field of a declaration, or else `Otherwise`. */
export type Declared<Name, Field extends string, Otherwise, Among = StoredPrompts> = Name extends keyof Among
  ? Among[Name] extends Record<Field, infer Value>
    ? Value
    : Otherwise
  : Otherwise;

/** A reference whose name, if it is written out, is checked. */
export type NamedReference<Name, Given = PromptReference['variables']> = Omit<PromptReference, 'id' | 'variables'> & {
  id: Name & KnownName<Name>;
  variables?: Given | null;
};

/** The variables that a reference leaves out, which must come in the context. */
export type Remaining<Name, Given, Among = StoredPrompts> = Omit<
  Declared<Name, 'variables', Context, Among>,
  keyof Given | 'domain' | 'framework'
>;

/** An agent's own schema wins over that of its declared prompt. */
type DeclaredOutput<Name, S extends Schema> = [S] extends [never] ? Declared<Name, 'output', string> : InferOutput<S>;

/** An agent of any output and context, as the runner handles it. */
export type SomeAgent = Agent<unknown, Context>;

export const AGENT_OPTIONS = [
  ...['name', 'id', 'instructions', 'prompt', 'tools', 'settings', 'checks', 'confidence', 'signals', 'review'],
  ...['type', 'description', 'domain', 'framework', 'defaultPromptTemplateId', 'model', 'output'],
  ...['maxReasks', 'prose', 'maxToolRounds', 'timeoutMs', 'maxRetries'],
] as const;

/**
 * Defines an agent. It is plain configuration, and one agent may run on any number of engines at once.
 *
 * @example
 * const grader = agent({ name: 'Reply grader', output: z.object({ verdict: z.enum(['pass', 'fail']) }) });
 * const { output } = await cuecard.run(grader, 'Thanks, that fixed it.');
 */
export function agent<Name extends keyof StoredPrompts & string, const S extends Schema = never, Given = unknown>(
  config: AgentConfig<DeclaredOutput<Name, S>, Context, Name> & { output?: S; prompt: { id: Name; variables?: Given } },
): Agent<DeclaredOutput<Name, S>, Context & Remaining<Name, Given>>;
export function agent<const S extends Schema, C = Context, Name extends string = string>(
  config: AgentConfig<InferOutput<S>, C, Name> & { output: S },
): Agent<InferOutput<S>, C>;
export function agent<Output = string, C = Context, Name extends string = string>(
  config: AgentConfig<Output, C, Name>,
): Agent<Output, C>;
export function agent(config: AgentConfig<unknown>): SomeAgent {
  if (typeof config?.name !== 'string' || config.name === '') {
    throw new InputError("An agent needs a name: agent({ name: 'Reply grader' }).");
  }
  // A copy of an agent, `{ ...grader }`, has `getPrompt` too.
  checkOptions({ ...config, getPrompt: undefined }, 'an agent', AGENT_OPTIONS);
  checkSettingNames(config.settings ?? {});
  readSignals(config.signals ?? {});
  checkReviewPolicy(config.review);
  if (config.instructions != null && typeof config.instructions !== 'string') {
    throw new InputError(
      `The instructions of agent '${config.name}' must be text. For text that varies, use a prompt.`,
    );
  }
  // A broken schema fails here, where it was written, and not at the first call.
  if (config.output) gateFor(config.output);
  const self: SomeAgent = Object.freeze({
    ...config,
    id: config.id ?? config.name,
    tools: listTools(config.tools),
    getPrompt: async (context: Context = {}) => ownReference(self, context),
  });
  return self;
}

export function checkReviewPolicy(review: ReviewPolicy | undefined): void {
  checkOptions(review ?? {}, '`review`', ['confidenceBelow', 'failed', 'ungrounded', 'sample', 'when']);
}

export function isAgent(value: unknown): value is SomeAgent {
  return typeof (value as Partial<SomeAgent> | null)?.getPrompt === 'function';
}

/** What `getPrompt` gives, without a promise unless the agent's prompt is a function. */
export function ownReference(
  { name, model, prompt }: SomeAgent,
  context: Context,
): MaybePromise<PromptReference | undefined> {
  if (typeof prompt !== 'function') return toReference(name, prompt);
  return runAgentCode(`The prompt function of agent '${name}'`, () => prompt({ agent: { name, model }, context })).then(
    (chosen) => toReference(name, chosen),
  );
}

/** Runs the application's code, and says which piece it was if that throws. */
export async function runAgentCode<T>(what: string, code: () => MaybePromise<T>): Promise<T> {
  try {
    return await code();
  } catch (cause) {
    throw new AgentCodeError(what, cause);
  }
}

function toReference(agentName: string, prompt: unknown): PromptReference | undefined {
  if (prompt == null) return undefined;
  try {
    return checkReference(prompt);
  } catch (cause) {
    throw new InputError(
      `The prompt of agent '${agentName}' must be a reference such as { id: 'grader' }, or a function that returns one. ${messageOf(cause)}`,
      { code: 'invalid_prompt', cause },
    );
  }
}
