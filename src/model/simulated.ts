import { textOf } from '../core/index.js';
import { parseJson } from '../data/index.js';
import type { Model, ModelReply, ModelRequest } from './model.js';
import { sampleValue } from './sample-value.js';
import { toUsage } from './usage.js';

const CHARACTERS_PER_TOKEN = 4;
const CHUNKS = /[\s\S]{1,16}/gu;

/**
 * A model for trying things out: it needs no key, understands nothing, and gives the same reply to the same call.
 * The demo gives it a `script`, which may answer in its place.
 */
export function simulatedModel(id: string, script?: (request: ModelRequest) => string | undefined): Model {
  const replyTo = (request: ModelRequest): ModelReply => toReply(script?.(request) ?? madeUpText(request), request);
  return {
    id,
    simulated: true,
    generate: async (request) => replyTo(request),
    async *stream(request) {
      const reply = replyTo(request);
      for (const text of reply.text.match(CHUNKS) ?? []) yield { type: 'text', text };
      yield { type: 'finish', reply };
    },
  };
}

function madeUpText({ messages, stable, schema }: ModelRequest): string {
  const example = messages.slice(0, stable).find(({ role }) => role === 'assistant');
  const hint = example && (parseJson(textOf(example)) ?? textOf(example));
  return schema
    ? JSON.stringify(sampleValue(schema, hint))
    : 'This is a simulated reply: no model was called. Name a real model to get a real one.';
}

function toReply(text: string, { messages }: ModelRequest): ModelReply {
  const tokens = (length: number): number => Math.ceil(length / CHARACTERS_PER_TOKEN);
  const input = tokens(messages.reduce((length, message) => length + textOf(message).length, 0));
  return { text, toolCalls: [], finish: 'stop', usage: toUsage({ input, output: tokens(text.length) }) };
}
