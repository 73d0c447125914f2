import { own } from '../data/index.js';
import type { JsonSchema } from '../gate/index.js';
import type { ModelReply } from '../model/index.js';
import type { Call } from './call.js';
import type { Answer } from './converse.js';
import { AgentCodeError } from './errors.js';
import type { ConfidenceSource } from './run-record.js';

export interface Confidence {
  value: number;
  source: ConfidenceSource;
}

/** The application's score; else the probability of the label's tokens; else the output field named for it. */
export function confidenceOf(call: Call, { reply, value, json }: Answer): Confidence | undefined {
  if (json === undefined) return undefined;
  const { gate, signals } = call.frame ?? {};
  return (
    rated('application', applicationScore(call, value)) ??
    rated('logprobs', gate && reply.logprobs && labelProbability(reply.logprobs, gate.jsonSchema, json)) ??
    rated('field', signals?.confidence?.split('.').reduce(own, json))
  );
}

function rated(source: ConfidenceSource, value: unknown): Confidence | undefined {
  return typeof value === 'number' && value >= 0 && value <= 1 ? { value, source } : undefined;
}

function applicationScore({ agent, options }: Call, output: unknown): unknown {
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
