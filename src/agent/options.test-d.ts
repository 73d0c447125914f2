import { expectTypeOf } from 'vitest';
import type { AGENT_OPTIONS, AgentConfig } from './agent.js';

// A new option that is not listed would be refused.
expectTypeOf<(typeof AGENT_OPTIONS)[number]>().toEqualTypeOf<keyof AgentConfig>();
