import type { Agent, Context, PromptTarget, Rendered, Run, RunEvent, RunInput, RunOptions } from '../agent/index.js';
import type { PromptReference } from '../prompt/index.js';
import type { Chain, PromptValue } from '../template/index.js';

/** Empty until `cuecard types` declares each stored prompt's `variables` and `output` in it. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be filled in by a declaration file.
export interface StoredPrompts {}

/** A name that is written out must be a declared one, once any are declared. */
type KnownName<Name> = string extends Name ? Name : [keyof StoredPrompts] extends [never] ? Name : keyof StoredPrompts;

export type VariablesOf<Name> = Name extends keyof StoredPrompts
  ? StoredPrompts[Name] extends { variables: infer Variables }
    ? Variables
    : Context
  : Context;

export type OutputOf<Name> = Name extends keyof StoredPrompts
  ? StoredPrompts[Name] extends { output: infer Output }
    ? Output
    : unknown
  : unknown;

type Reference<Name, Given> = Omit<PromptReference, 'id' | 'variables'> & {
  id: Name & KnownName<Name>;
  variables?: Given | null;
};

/** The variables that the reference leaves out must come in the context. */
type Remaining<Name, Given> = Omit<VariablesOf<Name>, keyof Given | 'domain' | 'framework'>;

type Arguments<Needed> =
  Record<never, never> extends Needed
    ? [input?: RunInput, options?: RunOptions<Needed & Context>]
    : [input: RunInput, options: RunOptions<Needed & Context> & { context: object }];

/** What a call gives, by the type of its output. */
export interface Results<Output> {
  run: Promise<Run<Output>>;
  stream: AsyncGenerator<RunEvent<Output>, void, void>;
  render: Promise<Rendered>;
}

/** The three ways to say what to run, each typed as far as it can be. */
export interface Callable<Kind extends keyof Results<unknown>> {
  <Output, C>(agent: Agent<Output, C>, input?: RunInput, options?: RunOptions<NoInfer<C>>): Results<Output>[Kind];
  <const Name extends string, Given extends Partial<VariablesOf<Name>> = Record<never, never>>(
    target: { prompt: Reference<Name, Given> },
    ...rest: Arguments<Remaining<Name, Given>>
  ): Results<OutputOf<Name>>[Kind];
  <const T extends AnyTarget>(target: T & Unchecked<T>, input?: RunInput, options?: RunOptions): Results<unknown>[Kind];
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
    reference: Reference<Name, Given>,
  ): Head<Remaining<Name, Given>>;
}

/** Keeps an agent or a named prompt that failed its own signature above from passing as an untyped target. */
type Unchecked<T> = T extends { agent: unknown }
  ? unknown
  : T extends AnyAgent
    ? never
    : T extends { prompt: { id: infer Name } }
      ? string extends Name
        ? unknown
        : never
      : unknown;

/** Every `Agent` is one of these, whatever its output and context. */
export type AnyAgent = Pick<Agent, 'id' | 'name'> & {
  getPrompt(context?: never): Promise<PromptReference | undefined>;
};

export type AnyTarget = AnyAgent | string | (Omit<PromptTarget, 'agent'> & { agent?: AnyAgent | string });
