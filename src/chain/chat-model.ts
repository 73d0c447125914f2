import { type RunLimits, type RunOptions, type Runtime, run, stream, unsavedVersion } from '../agent/index.js';
import { emptyCatalog } from '../catalog/index.js';
import type { AssistantTurn } from '../core/index.js';
import type { DeepPartial, Gate, InferOutput, Schema } from '../gate/index.js';
import { PARSER_GATE, type ParserGateOption, unrefinedGate } from '../gate/internal.js';
import {
  checkOwnSettings,
  createModels,
  type ModelChoice,
  type ModelSettings,
  type ProviderConfig,
  type Usage,
} from '../model/index.js';
import { type Chain, type Invocable, type StepOptions, toMessages } from '../template/index.js';
import { markLiteral } from '../template/internal.js';
import { createTracer } from '../tracing/index.js';
import { cleanTurns } from './agent-node.js';
import { gateOfStep, markConfirmed, START_OVER } from './parsers.js';
import { modelChain, type PendingCall, pendingCallOf } from './stored-prompt.js';

/** Text, messages or a prompt value. */
type ChatInput = string | object;

/** The model's turn. It can go straight back into a conversation. */
export interface ChatReply extends AssistantTurn {
  /** LangChain's other name for `content`. */
  text: string;
  usage: Usage;
  /** Set when a stored prompt headed the chain, and so the run was recorded. */
  runId?: string;
}

export interface ChatModelOptions extends ModelSettings, Omit<RunLimits, 'maxToolRounds'> {
  /** Keys and base URLs. Behind a stored prompt, the engine's are used. */
  providers?: ProviderConfig;
}

/** What `chatModel` returns: a chain from a prompt to the model's reply. */
export interface ChatModel extends Chain<ChatInput, ChatReply, AssistantTurn> {
  /**
   * Asks for a schema natively, checks the reply, and asks again if it must. Streamed, it gives partial objects, which
   * start over after a re-ask, and last the validated output.
   */
  withStructuredOutput<const S extends Schema>(
    schema: S,
  ): Chain<ChatInput, InferOutput<S>, DeepPartial<InferOutput<S>>>;
}

/**
 * A model as a step of a chain. Without `model`, it is the stored prompt's, or else CUECARD_MODEL.
 *
 * @example
 * const { content } = await chatModel('openai/gpt-5.6', { temperature: 0 }).invoke('Hello');
 */
export function chatModel(model?: ModelChoice, options: ChatModelOptions = {}): ChatModel {
  const { providers, timeoutMs, maxRetries, maxReasks, prose, ...settings } = options;
  const own: RunOptions = {
    model,
    timeoutMs,
    maxRetries,
    maxReasks,
    prose,
    settings: checkOwnSettings(settings),
    executeTools: false,
  };
  const unrecorded = unrecordedCalls(providers);
  const callFor = (input: ChatInput): PendingCall => pendingCallOf(input) ?? unrecorded(input);

  /** `gate` is that of the JSON parser which comes next. With it, the call confirms a value amid prose. */
  function textStep(gate?: Gate): Invocable<ChatInput, ChatReply, AssistantTurn> {
    const shared: RunOptions & ParserGateOption = gate ? { ...own, [PARSER_GATE]: unrefinedGate(gate) } : own;
    return {
      async invoke(input, { signal } = {}) {
        const result = await callFor(input).run({ ...shared, signal });
        const turn = cleanTurns(result).at(-1) as AssistantTurn;
        const reply = {
          ...turn,
          text: turn.content,
          usage: result.usage,
          ...(pendingCallOf(input) && { runId: result.id }),
        };
        markLiteral([reply]);
        return gate ? markConfirmed(reply) : reply;
      },
      async *stream(input, { signal } = {}) {
        // Only a JSON parser can take back text that has gone down the chain. Otherwise a rejected reply is an error.
        for await (const event of callFor(input).stream({ ...shared, signal, maxReasks: gate ? maxReasks : 0 })) {
          if (event.type === 'text') yield { role: 'assistant', content: event.text };
          if (event.type === 'tool-call') yield { role: 'assistant', content: '', toolCalls: [event.call] };
          if (event.type === 'reask') yield START_OVER;
          if (event.type === 'done' && gate) yield markConfirmed({ role: 'assistant', content: '' });
        }
      },
      before(next) {
        const parserGate = gateOfStep(next);
        return parserGate && textStep(parserGate);
      },
    };
  }

  const withStructuredOutput = (output: Schema): Chain<ChatInput, unknown> =>
    modelChain({
      invoke: async (input: ChatInput, { signal }: StepOptions = {}) =>
        (await callFor(input).run({ ...own, signal, output, executeTools: true })).output,
      async *stream(input: ChatInput, { signal }: StepOptions = {}): AsyncGenerator<unknown> {
        for await (const event of callFor(input).stream({ ...own, signal, output, executeTools: true })) {
          if (event.type === 'partial') yield event.partial;
          if (event.type === 'done') yield event.run.output;
        }
      },
    });

  return Object.assign(modelChain(textStep()), {
    withStructuredOutput: withStructuredOutput as ChatModel['withStructuredOutput'],
  });
}

/** The runner with no store: an empty prompt, and nowhere to record. */
function unrecordedCalls(providers: ProviderConfig | undefined): (input: ChatInput) => PendingCall {
  const catalog = emptyCatalog();
  const target = { draft: unsavedVersion('chatModel', { template: '' }) };
  const runtime: Runtime = {
    catalog: () => catalog,
    models: createModels(providers),
    model: process.env.CUECARD_MODEL || undefined,
    fallback: 'error',
    price: () => null,
    record: () => undefined,
    tracer: createTracer(),
  };
  return (given) => {
    const input = toMessages(given, "The model's input");
    return {
      run: (options) => run(runtime, { target, input, options }),
      stream: (options) => stream(runtime, { target, input, options }),
    };
  };
}
