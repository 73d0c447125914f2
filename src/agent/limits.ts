import { InputError } from '../core/index.js';
import type { CallPolicy } from '../model/index.js';
import type { RunLimits } from './agent.js';
import type { Call } from './call.js';
import type { Frame } from './frame.js';

export interface Limits extends CallPolicy {
  maxReasks: number;
  maxToolRounds: number;
}

/** The call's own limits, else its agent's, else the engine's. */
export function limitsFor({ options, agent }: Call, { gate }: Frame, engine: RunLimits): Limits {
  const reasks = gate !== undefined || options.reaskText !== false;
  return {
    maxReasks: reasks ? bound('maxReasks', options.maxReasks ?? agent?.maxReasks ?? engine.maxReasks ?? 2) : 0,
    maxToolRounds: bound('maxToolRounds', options.maxToolRounds ?? agent?.maxToolRounds ?? engine.maxToolRounds ?? 10),
    timeoutMs: options.timeoutMs ?? agent?.timeoutMs ?? engine.timeoutMs,
    maxRetries: options.maxRetries ?? agent?.maxRetries ?? engine.maxRetries,
  };
}

/** NaN, as from a setting that is not set, would never be reached, and the model would be paid without end. */
function bound(name: keyof RunLimits, count: number): number {
  if (count >= 0) return count;
  throw new InputError(`\`${name}\` must be a number, 0 or more, not ${count}.`);
}
