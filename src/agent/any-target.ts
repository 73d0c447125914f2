import type { PromptReference } from '../prompt/index.js';
import type { Agent } from './agent.js';
import type { PromptTarget } from './run.js';

/** Every `Agent` is one of these, whatever its output and context. */
export type AnyAgent = Pick<Agent, 'id' | 'name'> & {
  getPrompt(context?: never): Promise<PromptReference | undefined>;
};

export type AnyTarget = AnyAgent | string | (Omit<PromptTarget, 'agent'> & { agent?: AnyAgent | string });
