import { AgentCodeError } from '../agent/index.js';
import { InputError } from '../core/index.js';
import { isRecord } from '../data/index.js';
import type { EvalCall } from '../store/index.js';
import type { Contestant } from './contestant.js';
import type { Row } from './dataset.js';
import type { Scorer } from './options.js';
import { quote } from './quote.js';

export type Verdict = Pick<EvalCall, 'score' | 'reason' | 'judgeCost' | 'error'>;

/** An output to score. `key` names the call that gave it. */
export interface Answered {
  contestant: Contestant;
  row: Row;
  output: unknown;
  key: string;
}

export interface Scoring {
  /** How it scores, in words. */
  name: string;
  /** Read once every call is scored. */
  warnings?: string[];
  score(answered: Answered): Verdict | Promise<Verdict>;
}

export function scoreByFunction(scorer: Scorer): Scoring {
  return {
    name: scorer.name && !['default', 'scorer'].includes(scorer.name) ? `the function ${scorer.name}` : 'a function',
    async score({ row: { number, input, variables, expected }, output }) {
      let result: unknown;
      try {
        // A copy, since the row is scored again for every version, and then stored.
        result = await scorer(structuredClone({ output, expected, input, variables }));
      } catch (cause) {
        throw new AgentCodeError(`On row ${number}, the scorer`, cause);
      }
      const { score, reason } = isRecord(result) ? result : { score: result, reason: undefined };
      if (typeof score === 'boolean' || (typeof score === 'number' && score >= 0 && score <= 1)) {
        return { score: Number(score), reason: reason == null ? undefined : String(reason) };
      }
      throw new InputError(
        `On row ${number}, the scorer gave ${quote(result)}. It must give a boolean, a number from 0 to 1, or { score, reason }.`,
      );
    },
  };
}
