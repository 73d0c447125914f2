import type { Agent, Run, RunInput, RunOptions } from '../../agent/index.js';
import { isObject } from '../../data/index.js';
import type { AnyTarget, Cuecard } from '../../engine/index.js';
import { isPromptValue } from '../../template/internal.js';
import { type AdapterOptions, manage } from '../managed.js';
import { isChatModel, type LangChainModel } from './model-shape.js';
import { messagesOf, optionsFor } from './prepare.js';
import { type LangChainConfig, type LangChainRunnable, toRunnable } from './runnable.js';

export interface LangChainOptions extends AdapterOptions {
  /** Told of each run that gave an answer, for its id and its figures. */
  onRun?(run: Run<unknown>): void;
}

/** Variables, among which `input` is the user's turn unless the template prints it; or text, messages or a prompt value. */
type Input = string | object;

/** Piped into a chat model, it calls that model, so that the call is one recorded run. */
type Unbound<Output> = {
  pipe<Reply>(model: LangChainModel<Reply> & { _llmType(): string }): LangChainRunnable<Input, Reply>;
} & LangChainRunnable<Input, Output>;

/**
 * A prompt or an agent as a LangChain runnable. With one of LangChain's chat models it stands for
 * `prompt.pipe(model)`, and gives that model's message. Without one it runs on its own model, and gives its output.
 */
export function langChainRunnable<Reply>(
  cuecard: Cuecard,
  target: AnyTarget,
  options: LangChainOptions & { model: LangChainModel<Reply> },
): LangChainRunnable<Input, Reply>;
export function langChainRunnable<Output = unknown, C = unknown>(
  cuecard: Cuecard,
  target: Agent<Output, C> | AnyTarget,
  options?: LangChainOptions,
): Unbound<Output>;
export function langChainRunnable(
  cuecard: Cuecard,
  target: AnyTarget,
  options: LangChainOptions & { model?: LangChainModel } = {},
): LangChainRunnable<Input, unknown> {
  const { onRun, model, ...defaults } = options;
  const managed = manage(cuecard, target);

  function read(given: Input, config: LangChainConfig = {}): [RunInput, RunOptions] {
    const variables = isObject(given) && !isPromptValue(given) && !('lc_kwargs' in given) ? given : undefined;
    const input = variables ? undefined : isObject(given) && !isPromptValue(given) ? [given] : given;
    const own = optionsFor({ ...defaults, target, model }, { input, variables: variables ?? {}, config });
    // An output is all that comes of a run with no chat model, so no tool call can be left over.
    return [input, { ...own, inputKey: 'input', executeTools: own.executeTools || !model }];
  }

  async function invoke(given: Input, config?: LangChainConfig): Promise<unknown> {
    const [input, own] = read(given, config);
    const run = await managed.run(input, own);
    onRun?.(run);
    return model ? messagesOf(run, own).at(-1) : run.output;
  }

  async function* stream(given: Input, config?: LangChainConfig): AsyncGenerator<unknown> {
    const [input, own] = read(given, config);
    // The chunks of a tool loop's replies would join into one message that nobody wrote.
    if (own.executeTools) return yield await invoke(given, config);
    for await (const event of managed.stream(input, { ...own, maxReasks: 0 })) {
      if (event.type === 'raw') yield event.frame;
      if (event.type === 'done') onRun?.(event.run);
    }
  }

  const runnable = toRunnable({ invoke, stream });
  if (model) return runnable;
  const { pipe } = runnable;
  runnable.pipe = (next) =>
    isChatModel(next) ? (langChainRunnable(cuecard, target, { ...options, model: next }) as never) : pipe(next);
  return runnable;
}
