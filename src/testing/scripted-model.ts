import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3FinishReason,
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamPart,
  LanguageModelV3ToolCall,
} from '@ai-sdk/provider';
import { InputError } from '../core/index.js';
import type { ModelReply, Usage } from '../model/index.js';

/** One reply of a scripted model, in full. */
export interface ScriptedReply {
  text?: string;
  /** The pieces that a stream gives, in place of `text`. An error among them breaks the stream off there. */
  chunks?: readonly (string | Error)[];
  /** `arguments` is JSON text as a model would write it, or a value to write as JSON. */
  toolCalls?: readonly { name: string; arguments?: unknown; id?: string }[];
  finish?: ModelReply['finish'];
  usage?: Partial<Omit<Usage, 'totalTokens'>>;
}

type Played = string | ScriptedReply | Error;

/** The reply's text, the reply in full, an error to throw, or a function of the call that gives one of these. */
export type ScriptStep = Played | ((call: LanguageModelV3CallOptions) => Played | PromiseLike<Played>);

/** What `scriptedModel` returns. Use it wherever a model is taken. */
export interface ScriptedModel extends LanguageModelV3 {
  /** The options of every call so far, in order. */
  readonly calls: readonly LanguageModelV3CallOptions[];
  /** Throws if any reply was never asked for. */
  assertDone(): void;
}

const FINISH_REASONS: Record<ModelReply['finish'], LanguageModelV3FinishReason> = {
  stop: { unified: 'stop', raw: 'stop' },
  'tool-calls': { unified: 'tool-calls', raw: 'tool_calls' },
  length: { unified: 'length', raw: 'length' },
  refusal: { unified: 'content-filter', raw: 'refusal' },
  filtered: { unified: 'content-filter', raw: 'content_filter' },
  broken: { unified: 'error', raw: 'error' },
};

const CHUNKS = /[\s\S]{1,8}/gu;
const REPLY_FIELDS = ['text', 'chunks', 'toolCalls', 'finish', 'usage'];

/**
 * An AI SDK model for tests. A list is played one reply to a call, and a call past its end fails.
 * A single function answers every call.
 *
 * @example
 * const model = scriptedModel(['{"verdict": "pass"}']);
 * await cuecard.run(grader, 'Thanks!', { model });
 * model.assertDone();
 */
export function scriptedModel(script: readonly ScriptStep[] | Extract<ScriptStep, CallableFunction>): ScriptedModel {
  const calls: LanguageModelV3CallOptions[] = [];

  async function play(call: LanguageModelV3CallOptions): Promise<ScriptedReply> {
    const turn = calls.push(call);
    const step = typeof script === 'function' ? script : script[turn - 1];
    if (step === undefined) {
      throw new InputError(`The scripted model has no reply for call ${turn}. Add one to its script.`, {
        code: 'script_ended',
      });
    }
    const played = typeof step === 'function' ? await step(call) : step;
    if (played instanceof Error) throw played;
    if (typeof played === 'string') return { text: played };
    const unknown = Object.keys(played).find((key) => !REPLY_FIELDS.includes(key));
    if (unknown)
      throw new InputError(`A scripted reply has no field "${unknown}". For a JSON reply, use JSON.stringify.`);
    const toolCalls = played.toolCalls?.map((toolCall, at) => ({ id: `call_${turn}_${at + 1}`, ...toolCall }));
    return { ...played, toolCalls };
  }

  return {
    specificationVersion: 'v3',
    provider: 'scripted',
    modelId: 'model',
    supportedUrls: {},
    calls,
    async doGenerate(call) {
      const reply = await play(call);
      const failure = reply.chunks?.find((chunk) => chunk instanceof Error);
      if (failure) throw failure;
      const text = reply.chunks?.join('') ?? reply.text ?? '';
      return { content: [{ type: 'text', text }, ...toolCallsOf(reply)], ...endingOf(reply), warnings: [] };
    },
    async doStream(call) {
      return { stream: ReadableStream.from(partsOf(await play(call))) };
    },
    assertDone() {
      if (typeof script === 'function' || calls.length >= script.length) return;
      throw new InputError(`The scripted model used only ${calls.length} of its ${script.length} replies.`, {
        code: 'script_unused',
      });
    },
  };
}

function* partsOf(reply: ScriptedReply): Iterable<LanguageModelV3StreamPart> {
  yield { type: 'stream-start', warnings: [] };
  yield { type: 'text-start', id: 'text' };
  for (const chunk of reply.chunks ?? reply.text?.match(CHUNKS) ?? []) {
    if (chunk instanceof Error) return yield { type: 'error', error: chunk };
    yield { type: 'text-delta', id: 'text', delta: chunk };
  }
  yield { type: 'text-end', id: 'text' };
  yield* toolCallsOf(reply);
  yield { type: 'finish', ...endingOf(reply) };
}

function toolCallsOf({ toolCalls = [] }: ScriptedReply): LanguageModelV3ToolCall[] {
  return toolCalls.map(({ id, name, arguments: input = {} }) => ({
    type: 'tool-call',
    toolCallId: String(id),
    toolName: name,
    input: typeof input === 'string' ? input : JSON.stringify(input),
  }));
}

function endingOf({
  finish,
  toolCalls,
  usage = {},
}: ScriptedReply): Pick<LanguageModelV3GenerateResult, 'finishReason' | 'usage'> {
  return {
    finishReason: FINISH_REASONS[finish ?? (toolCalls?.length ? 'tool-calls' : 'stop')],
    usage: {
      inputTokens: {
        total: usage.inputTokens ?? undefined,
        noCache: undefined,
        cacheRead: usage.cacheReadTokens ?? undefined,
        cacheWrite: usage.cacheWriteTokens ?? undefined,
      },
      outputTokens: {
        total: usage.outputTokens ?? undefined,
        text: undefined,
        reasoning: usage.reasoningTokens ?? undefined,
      },
    },
  };
}
