import { AgentCodeError } from '../agent/index.js';
import { InputError } from '../core/index.js';
import { isRecord, own, parseJson } from '../data/index.js';
import type { Cuecard } from '../engine/index.js';
import type { JsonSchema } from '../gate/index.js';
import { type Shape, shapesOf } from '../gate/internal.js';
import type { EvalCall } from '../store/index.js';
import type { AnswerCache } from './answer-cache.js';
import { variableReader, variablesOf } from './cells.js';
import { type DataRow, type Dataset, excerpt } from './dataset.js';
import type { EvalSettings, Scorer } from './options.js';
import { type PinnedVersion, type PreparedVersion, prepareCall } from './versions.js';

type CallScore = Pick<EvalCall, 'score' | 'reason' | 'judgeCost' | 'error'>;

/** An output to score. `key` names the call that gave it. */
interface Answered {
  prepared: PreparedVersion;
  row: DataRow;
  output: unknown;
  key: string;
}

export interface Scoring {
  /** How it scores, in words. */
  name: string;
  /** Read once every call is scored. */
  warnings?: string[];
  score(answered: Answered): CallScore | Promise<CallScore>;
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
        `On row ${number}, the scorer gave ${excerpt(result)}. It must give a boolean, a number from 0 to 1, or { score, reason }.`,
      );
    },
  };
}

const SCORE_FIELDS = ['score', 'pass', 'passed', 'verdict', 'correct', 'grade', 'rating'];
const REASON_FIELDS = ['reason', 'reasoning', 'explanation', 'rationale'];
const GRADES = new Map([
  ...['pass', 'passed', 'yes', 'true', 'correct'].map((word) => [word, 1] as const),
  ...['fail', 'failed', 'no', 'false', 'incorrect'].map((word) => [word, 0] as const),
]);
const UNKNOWN = {};

interface Judging {
  judge: PinnedVersion;
  dataset: Dataset;
  answers: AnswerCache;
  settings: EvalSettings;
}

/**
 * Has a prompt grade each output. It gets the row's columns, `input`, `expected` and `output` as variables; a judge
 * whose template does not use `output` gets them all as one JSON message instead.
 */
export async function scoreByJudge(cuecard: Cuecard, { judge, dataset, answers, settings }: Judging): Promise<Scoring> {
  const readVariables = variableReader(judge.version, dataset);
  const placesOutput = variablesOf(judge.version).includes('output');
  const caller = { ...judge, fallbackModel: settings.model ?? dataset.replayed?.model };

  function prepare(row: DataRow, output: unknown): ReturnType<typeof prepareCall> {
    const { input, expected, variables, unit } = row;
    const context = { input, ...readVariables(row), expected, output };
    const message = placesOutput ? undefined : { input, variables, expected, output };
    return prepareCall(cuecard, caller, { input: message, options: { context, unit, executeTools: false } });
  }

  let schema: JsonSchema | undefined;
  for (const row of dataset.rows) schema = (await prepare(row, '')).rendered.output;
  const { root } = shapesOf(schema ?? UNKNOWN);

  return {
    name: `the judge ${judge.ref}`,
    async score({ row, output, key }): Promise<CallScore> {
      const { call } = await prepare(row, output);
      call.key = `${call.key}.${key}`;
      if (!settings.fresh) await answers.recall([call.key]);
      const { output: reply, error, cost: judgeCost } = await answers.ask(call);
      if (error) return { score: 0, judgeCost, error: { code: 'judge_failed', message: error.message } };

      const verdict = (typeof reply === 'string' && parseJson(reply)) || reply;
      const score = gradeOf(verdict, root);
      if (score === undefined) {
        throw new InputError(
          `The judge ${judge.ref} answered ${excerpt(reply)}, which is no score. Give it an output schema with a boolean, ` +
            `pass or fail, or a number (from 0 to 1, or with a minimum and a maximum), alone or in a field named ${SCORE_FIELDS.join(', ')}.`,
          { code: 'unreadable_verdict' },
        );
      }
      const reason = REASON_FIELDS.map((name) => own(verdict, name)).find((text) => typeof text === 'string');
      return { score, reason, judgeCost };
    },
  };
}

function gradeOf(verdict: unknown, shape: Shape): number | undefined {
  if (typeof verdict === 'boolean') return Number(verdict);
  if (typeof verdict === 'number') return scaled(verdict, shape);
  if (typeof verdict === 'string') {
    const word = verdict.trim().toLowerCase().replace(/\.$/, '');
    return word === '0' ? scaled(0, shape) : GRADES.get(word);
  }
  if (!isRecord(verdict)) return undefined;
  const [only, another] = Object.keys(verdict).filter((key) => !REASON_FIELDS.includes(key));
  const key = SCORE_FIELDS.find((name) => Object.hasOwn(verdict, name)) ?? (another === undefined ? only : undefined);
  return key === undefined ? undefined : gradeOf(verdict[key], shape.member(key));
}

/** Onto 0 to 1, from the range that the schema gives. */
function scaled(grade: number, { schemas, options }: Shape): number | undefined {
  const stated = (keyword: string): unknown => schemas.find((schema) => keyword in schema)?.[keyword];
  const ends = (options ?? [stated('minimum') ?? 0, stated('maximum') ?? 1]).map(Number);
  const score = (grade - Math.min(...ends)) / (Math.max(...ends) - Math.min(...ends));
  return score >= 0 && score <= 1 ? score : undefined;
}
