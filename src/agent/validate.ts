import { own } from '../data/index.js';
import type { FullGateResult, JsonSchema, Repair } from '../gate/index.js';
import type { ModelReply } from '../model/index.js';
import type { ConfidenceSource } from '../record/index.js';
import { runAgentCode } from './agent.js';
import type { ProseCheck } from './confirm.js';
import { AgentCodeError } from './errors.js';
import { checkCitations } from './grounding.js';
import type { RunState } from './run-state.js';

type Validation = FullGateResult<unknown>;

const UNFINISHED: Partial<Record<ModelReply['finish'], string>> = {
  length: 'The reply was cut off at the token limit. Make it shorter.',
  broken: 'The reply broke off before its end.',
};

/** Whether a reply is the run's answer: it must have ended properly, pass the gate, and pass the agent's checks. */
export async function validateReply(state: RunState, reply: ModelReply, checkProse?: ProseCheck): Promise<Validation> {
  const unfinished = reply.problem ?? UNFINISHED[reply.finish];
  if (unfinished) return { ok: false, issues: [{ kind: 'truncated', path: '', message: unfinished }] };

  const { text } = reply;
  const { agent, options, prepared } = state;
  const gated: Validation = (await prepared?.gate?.checkAsync(text)) ?? {
    ok: true,
    value: text,
    json: text,
    repairs: [],
  };
  const validation = checkProse?.(gated, text) ?? gated;
  if (!validation.ok) return validation;

  const issues = checkCitations(state, validation.json);
  const checkInput = { context: options.context ?? {}, signal: options.signal };
  for (const check of agent?.checks ?? []) {
    const result = await runAgentCode(`A check of agent '${agent?.name}'`, () => check(validation.value, checkInput));
    for (const message of toCheckMessages(result)) issues.push({ kind: 'check', path: '', message });
  }
  if (issues.length > 0) return { ok: false, issues };
  return withoutStrictNulls(validation, reply);
}

/** Strict mode makes a provider write null for an absent field. Removing that null does not count as a repair. */
export function withoutStrictNulls<T extends { repairs?: Repair[] }>(checked: T, reply: ModelReply): T {
  if (!reply.nullForAbsent) return checked;
  return { ...checked, repairs: checked.repairs?.filter(({ kind }) => kind !== 'null_optional') };
}

/** An untyped check may answer like a predicate, and `false` must not count as a pass. */
function toCheckMessages(result: unknown): string[] {
  if (result === false) return ["The answer failed one of the application's checks."];
  return [result].flat().filter((message): message is string => typeof message === 'string' && message !== '');
}

interface Confidence {
  value: number;
  source: ConfidenceSource;
}

/** The application's score; else the probability of the label's tokens; else the output field named for it. */
export function confidenceOf(
  state: RunState,
  { reply, value, json }: { reply: ModelReply; value: unknown; json: unknown },
): Confidence | undefined {
  if (json === undefined) return undefined;
  const { gate, signals } = state.prepared ?? {};
  return (
    asConfidence('application', applicationScore(state, value)) ??
    asConfidence('logprobs', gate && reply.logprobs && labelProbability(reply.logprobs, gate.jsonSchema, json)) ??
    asConfidence('field', signals?.confidence?.split('.').reduce(own, json))
  );
}

function asConfidence(source: ConfidenceSource, value: unknown): Confidence | undefined {
  return typeof value === 'number' && value >= 0 && value <= 1 ? { value, source } : undefined;
}

function applicationScore({ agent, options }: RunState, output: unknown): unknown {
  try {
    return agent?.confidence?.(output, { context: options.context ?? {} });
  } catch (cause) {
    throw new AgentCodeError(`The confidence function of agent '${agent?.name}'`, cause);
  }
}

/** The label is the whole output if that is an enum or a boolean, and otherwise its first such field. */
function labelProbability(
  tokens: NonNullable<ModelReply['logprobs']>,
  schema: JsonSchema,
  json: unknown,
): number | undefined {
  const text = tokens.map(({ token }) => token).join('');
  const key = Object.entries(schema.properties ?? {}).find(([, property]) => isLabel(property))?.[0];
  const label = key === undefined ? (isLabel(schema) ? json : undefined) : own(json, key);
  const from = key === undefined ? 0 : text.indexOf(JSON.stringify(key));
  if (label === undefined || from < 0) return undefined;
  const start = text.indexOf(String(label), key === undefined ? 0 : from + key.length + 2);
  if (start < 0) return undefined;

  const end = start + String(label).length;
  let position = 0;
  let sum = 0;
  for (const { token, logprob } of tokens) {
    if (position < end && position + token.length > start) sum += logprob;
    position += token.length;
  }
  return Math.exp(sum);
}

function isLabel(schema: unknown): boolean {
  return Array.isArray(own(schema, 'enum')) || own(schema, 'type') === 'boolean';
}
