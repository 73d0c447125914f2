import type {
  Agent,
  AnyAgent,
  AnyTarget,
  Context,
  Declared,
  KnownName,
  NamedReference,
  Remaining,
  Rendered,
  Run,
  RunEvent,
  RunInput,
  RunOptions,
  StoredAgents,
  StoredPrompts,
} from '../agent/index.js';
import type { Chain, PromptValue } from '../template/index.js';

export type { AnyAgent, AnyTarget };

type VariablesOf<Name> = Declared<Name, 'variables', Context>;

type PromptOutput<Name> = Declared<Name, 'output', unknown>;

/** The context may be left out only if it has no required key. */
type Arguments<Needed, C = Needed & Context> =
  Record<never, never> extends Needed
    ? [input?: RunInput, options?: RunOptions<C>]
    : [input: RunInput, options: RunOptions<C> & { context: object }];

/** What a call gives, by the type of its output. */
export interface Results<Output> {
  run: Promise<Run<Output>>;
  stream: AsyncGenerator<RunEvent<Output>, void, void>;
  render: Promise<Rendered>;
}

/** The four ways to say what to run, each typed as far as it can be. */
export interface Callable<Kind extends keyof Results<unknown>> {
  <Output, C>(agent: Agent<Output, C>, ...rest: Arguments<NoInfer<C>, NoInfer<C>>): Results<Output>[Kind];
  <const Id extends string>(
    agentId: Id & KnownName<Id, StoredAgents>,
    ...rest: Arguments<Remaining<Id, unknown, StoredAgents>>
  ): Results<Declared<Id, 'output', unknown, StoredAgents>>[Kind];
  <const Name extends string, Given extends Partial<VariablesOf<Name>> = Record<never, never>>(
    target: { prompt: NamedReference<Name, Given> },
    ...rest: Arguments<Remaining<Name, Given>>
  ): Results<PromptOutput<Name>>[Kind];
  <const T extends AnyTarget>(
    target: T & Unchecked<T> & KnownNames<T>,
    input?: RunInput,
    options?: RunOptions,
  ): Results<unknown>[Kind];
}

/** The name in `name@3` or `name@staging`. */
type NameIn<Ref> = Ref extends `${infer Name}@${string}` ? Name : Ref;

/** A prompt that needs no more variables also takes just the user's text. */
type Head<Needed> = Chain<(Needed & Context) | (Record<never, never> extends Needed ? string : never), PromptValue>;

export interface ChainHead {
  <const Ref extends string>(
    reference: Ref & (NameIn<Ref> extends KnownName<NameIn<Ref>> ? unknown : keyof StoredPrompts),
  ): Head<Remaining<NameIn<Ref>, unknown>>;
  <const Name extends string, Given extends Partial<VariablesOf<Name>> = Record<never, never>>(
    reference: NamedReference<Name, Given>,
  ): Head<Remaining<Name, Given>>;
}

/** Keeps an agent or a named prompt that failed its own signature above from passing as an untyped target. */
type Unchecked<T> = T extends { agent: unknown }
  ? unknown
  : T extends string
    ? string extends T
      ? unknown
      : never
    : T extends AnyAgent
      ? never
      : T extends { prompt: { id: infer Name } }
        ? string extends Name
          ? unknown
          : never
        : unknown;

/** Holds the names that a target writes out to the declared ones. */
export type KnownNames<T> = T extends string
  ? KnownName<T, StoredAgents>
  : T extends AnyAgent
    ? unknown
    : (T extends { prompt: { id: infer Name } } ? { prompt: { id: KnownName<Name> } } : unknown) &
        (T extends { agent: infer Id extends string } ? { agent: KnownName<Id, StoredAgents> } : unknown);

/** The output of a run of any target. */
export type TargetOutput<T> =
  T extends Agent<infer Output, infer _Context>
    ? Output
    : T extends string
      ? Declared<T, 'output', unknown, StoredAgents>
      : T extends { prompt: { id: infer Name }; agent?: never }
        ? PromptOutput<Name>
        : unknown;
