import { isObject, type JsonObject, objectsOf } from '../../../data/index.js';
import { eventText } from '../../http/index.js';
import type { Encoder } from '../protocol.js';

export function toFrames(response: JsonObject): JsonObject[] {
  const opening = { ...response, status: 'in_progress', incomplete_details: null, output: [], usage: null };
  return [
    { type: 'response.created', response: opening },
    { type: 'response.in_progress', response: opening },
    ...objectsOf(response.output).flatMap(itemFrames),
    { type: response.status === 'incomplete' ? 'response.incomplete' : 'response.completed', response },
  ];
}

function itemFrames(item: JsonObject, index: number): JsonObject[] {
  const around = (opening: JsonObject, frames: JsonObject[]): JsonObject[] => [
    { type: 'response.output_item.added', output_index: index, item: { ...item, ...opening } },
    ...frames.map((frame) => ({ ...frame, item_id: item.id, output_index: index })),
    { type: 'response.output_item.done', output_index: index, item },
  ];
  switch (item.type) {
    case 'message':
      return around({ status: 'in_progress', content: [] }, objectsOf(item.content).flatMap(partFrames));
    case 'function_call':
      return around({ status: 'in_progress', arguments: '' }, [
        { type: 'response.function_call_arguments.delta', delta: item.arguments },
        { type: 'response.function_call_arguments.done', name: item.name, arguments: item.arguments },
      ]);
    case 'reasoning':
      return around({ summary: [] }, objectsOf(item.summary).flatMap(summaryFrames));
    default:
      return around({}, []);
  }
}

function partFrames(part: JsonObject, index: number): JsonObject[] {
  const [field, logprobs] = part.type === 'refusal' ? ['refusal'] : ['text', []];
  return [
    { type: 'response.content_part.added', part: { ...part, [field]: '' } },
    { type: `response.${part.type}.delta`, delta: part[field], logprobs },
    { type: `response.${part.type}.done`, [field]: part[field], logprobs },
    { type: 'response.content_part.done', part },
  ].map((frame) => ({ ...frame, content_index: index }));
}

function summaryFrames(part: JsonObject, index: number): JsonObject[] {
  return [
    { type: 'response.reasoning_summary_part.added', part: { ...part, text: '' } },
    { type: 'response.reasoning_summary_text.delta', delta: part.text },
    { type: 'response.reasoning_summary_text.done', text: part.text },
    { type: 'response.reasoning_summary_part.done', part },
  ].map((frame) => ({ ...frame, summary_index: index }));
}

export function withText(frame: JsonObject, delta: string): JsonObject | undefined {
  return frame.type === 'response.output_text.delta' ? { ...frame, delta } : undefined;
}

export function concludes({ type }: JsonObject): boolean {
  return type === 'response.output_text.done' || type === 'response.completed' || type === 'response.incomplete';
}

export function encoder(): Encoder {
  let next = 0;
  let response: JsonObject | undefined;

  function frame(event: JsonObject): string {
    // The upstream's own numbers stay, because a stream is resumed by them.
    if (typeof event.sequence_number !== 'number') event.sequence_number = next;
    next = (event.sequence_number as number) + 1;
    if (isObject(event.response)) response = event.response;
    return eventText(event, String(event.type));
  }

  return {
    frame,
    end: () => '',
    fail(error) {
      // The JavaScript SDK throws on the event's name, Python's only on a nested `error`, and neither on `failed`.
      const raised = frame({ ...error, type: 'error', error });
      if (!response) return raised;
      const failed = { ...response, status: 'failed', error: { code: error.code, message: error.message } };
      return raised + frame({ type: 'response.failed', response: failed });
    },
  };
}
