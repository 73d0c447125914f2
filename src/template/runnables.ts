import { InputError } from '../core/index.js';
import { callableClass } from './callable-class.js';
import { chain } from './chain.js';
import type { Chain, Invocable, OutputsOf, Routed, RoutedChunk, StepMap, StepOptions } from './chain-types.js';

type Takes<In> = ((input: In, options: StepOptions) => unknown) | Pick<Invocable<In, unknown>, 'invoke'>;
type AnyStep = Takes<never> | StepMap<never>;
type OutputOf<Last> = Last extends Takes<never> ? OutputsOf<{ last: Last }>['last'] : OutputsOf<Last>;

/** LangChain's name for a chain of one function. */
export const RunnableLambda = {
  from: <In, Out>(
    step: (input: In, options: StepOptions) => Out | Promise<Out>,
  ): Chain<In, Routed<Out>, RoutedChunk<Out>> => chain(step),
};

/** LangChain's name for a chain built from a list of steps. */
export const RunnableSequence = {
  /** The steps, piped. Only the two ends are typed; `pipe` also checks that each step fits the next. */
  from<In, Last extends AnyStep>(
    steps: readonly [Takes<In> | StepMap<In>, ...AnyStep[], Last],
  ): Chain<In, OutputOf<Last>> {
    if (!Array.isArray(steps) || !steps[0]) throw new InputError('A sequence needs a list of steps.');
    const [first, ...rest] = steps as unknown as [() => unknown, ...(() => unknown)[]];
    return rest.reduce((made, step) => made.pipe(step), chain(first)) as Chain<In, OutputOf<Last>>;
  },
};

/** LangChain's name for an object of steps that run in parallel. */
export const RunnableParallel = {
  from: <In, Steps>(steps: Steps & StepMap<In>): Chain<In, OutputsOf<Steps>> => chain<In, Steps>(steps),
};

/** Gives its input back. `assign` adds the outputs of more steps to it. */
export const RunnablePassthrough = callableClass<{
  new <Value = unknown>(): Chain<Value, Value>;
  assign<In extends object, Steps>(steps: Steps & StepMap<In>): Chain<In, In & OutputsOf<Steps>>;
}>(() => chain((input) => input), {
  assign(steps: StepMap<object>) {
    const added = chain(steps);
    return chain(async (input: object, options) => ({ ...input, ...(await added.invoke(input, options)) }));
  },
});
