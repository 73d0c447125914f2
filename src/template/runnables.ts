import { InputError } from '../core/index.js';
import { type Chain, chain, type Invocable, type OutputsOf, type StepMap, type StepOptions } from './pipeline.js';
import { standIn } from './prompt.js';

// LangChain's names for ways to start a chain.

type Takes<In> = ((input: In, options: StepOptions) => unknown) | Pick<Invocable<In, unknown>, 'invoke'>;
type AnyStep = Takes<never> | StepMap<never>;
type OutputOf<Last> = Last extends Takes<never> ? OutputsOf<{ last: Last }>['last'] : OutputsOf<Last>;

export const RunnableLambda = {
  from: <In, Out>(step: (input: In, options: StepOptions) => Out | Promise<Out>): Chain<In, Out> => chain(step),
};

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

export const RunnableParallel = {
  from: <In, Steps>(steps: Steps & StepMap<In>): Chain<In, OutputsOf<Steps>> => chain<In, Steps>(steps),
};

/** Gives its input back. `assign` adds the outputs of more steps to it. */
export const RunnablePassthrough = standIn<{
  new <Value = unknown>(): Chain<Value, Value>;
  assign<In extends object, Steps>(steps: Steps & StepMap<In>): Chain<In, In & OutputsOf<Steps>>;
}>(() => chain((input) => input), {
  assign(steps: StepMap<object>) {
    const added = chain(steps);
    return chain(async (input: object, options) => ({ ...input, ...(await added.invoke(input, options)) }));
  },
});
