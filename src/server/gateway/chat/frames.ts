import { type JsonObject, objectOf, objectsOf } from '../../../data/index.js';
import { eventText } from '../../http/index.js';
import type { Encoder } from '../protocol.js';

export function toFrames({ choices, usage, ...completion }: JsonObject): JsonObject[] {
  const [{ message, finish_reason } = {}] = objectsOf(choices);
  const { content, refusal, tool_calls } = objectOf(message);
  const head = { ...completion, object: 'chat.completion.chunk' };
  const chunk = (delta: JsonObject, finish: unknown = null): JsonObject => ({
    ...head,
    choices: [{ index: 0, delta, logprobs: null, finish_reason: finish }],
  });
  return [
    chunk({ role: 'assistant', content: content === null ? null : '' }),
    ...(content ? [chunk({ content })] : []),
    ...(refusal ? [chunk({ refusal })] : []),
    ...objectsOf(tool_calls).map((call, index) => chunk({ tool_calls: [{ index, ...call }] })),
    chunk({}, finish_reason ?? 'stop'),
    ...(usage ? [{ ...head, choices: [], usage }] : []),
  ];
}

export function withText(frame: JsonObject, content: string): JsonObject | undefined {
  const [choice] = objectsOf(frame.choices);
  return objectOf(choice?.delta).content ? { ...frame, choices: [{ ...choice, delta: { content } }] } : undefined;
}

export function concludes({ choices }: JsonObject): boolean {
  return objectsOf(choices).some(({ finish_reason }) => finish_reason);
}

export function encoder(request: JsonObject): Encoder {
  // The upstream is always asked for usage, for the run's record. A client that did not ask expects a choice in each chunk.
  const wantsUsage = objectOf(request.stream_options).include_usage === true;
  return {
    frame: (chunk) => (!wantsUsage && chunk.usage && objectsOf(chunk.choices).length === 0 ? '' : eventText(chunk)),
    end: () => 'data: [DONE]\n\n',
    fail: (error) => eventText({ error }),
  };
}
