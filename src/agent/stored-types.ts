import type { PromptReference } from '../prompt/index.js';

/** Empty until `cuecard types` declares each stored prompt's `variables` and `output` in it. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be filled in by a declaration file.
export interface StoredPrompts {}

/** The same for each stored agent, by its id. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be filled in by a declaration file.
export interface StoredAgents {}

/** A name that is written out must be a declared one, once any are declared. */
export type KnownName<Name, Among = StoredPrompts> = string extends Name
  ? Name
  : [keyof Among] extends [never]
    ? Name
    : keyof Among;

/** A field of a declaration, or else `Otherwise`. */
export type Declared<Name, Field extends string, Otherwise, Among = StoredPrompts> = Name extends keyof Among
  ? Among[Name] extends Record<Field, infer Value>
    ? Value
    : Otherwise
  : Otherwise;

/** A reference whose name, if it is written out, is checked. */
export type NamedReference<Name, Given = PromptReference['variables']> = Omit<PromptReference, 'id' | 'variables'> & {
  id: Name & KnownName<Name>;
  variables?: Given | null;
};

/** The variables that a reference leaves out, which must come in the context. */
export type Remaining<Name, Given, Among = StoredPrompts> = Omit<
  Declared<Name, 'variables', Readonly<Record<string, unknown>>, Among>,
  keyof Given | 'domain' | 'framework'
>;
