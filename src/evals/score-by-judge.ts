import { InputError } from '../core/index.js';
import { isRecord, own, parseJson } from '../data/index.js';
import type { Cuecard } from '../engine/index.js';
import type { JsonSchema } from '../gate/index.js';
import { type Shape, shapesOf } from '../gate/internal.js';
import type { AnswerBook } from './answer-book.js';
import { type Entrant, prepareQuestion } from './contestant.js';
import type { Dataset, Row } from './dataset.js';
import type { Settings } from './options.js';
import { quote } from './quote.js';
import type { Scoring, Verdict } from './scoring.js';
import { variableReader, variablesOf } from './variables.js';

const SCORE_FIELDS = ['score', 'pass', 'passed', 'verdict', 'correct', 'grade', 'rating'];
const REASON_FIELDS = ['reason', 'reasoning', 'explanation', 'rationale'];
const GRADES = new Map([
  ...['pass', 'passed', 'yes', 'true', 'correct'].map((word) => [word, 1] as const),
  ...['fail', 'failed', 'no', 'false', 'incorrect'].map((word) => [word, 0] as const),
]);
const UNKNOWN = {};

interface Judging {
  judge: Entrant;
  dataset: Dataset;
  book: AnswerBook;
  settings: Settings;
}

/**
 * Has a prompt grade each output. It gets the row's columns, `input`, `expected` and `output` as variables; a judge
 * whose template does not use `output` gets them all as one JSON message instead.
 */
export async function scoreByJudge(cuecard: Cuecard, { judge, dataset, book, settings }: Judging): Promise<Scoring> {
  const readVariables = variableReader(judge.version, dataset);
  const placesOutput = variablesOf(judge.version).includes('output');
  const asker = { ...judge, lastResort: settings.model ?? dataset.replayed?.model };

  function prepare(row: Row, output: unknown): ReturnType<typeof prepareQuestion> {
    const { input, expected, variables, unit } = row;
    const context = { input, ...readVariables(row), expected, output };
    const message = placesOutput ? undefined : { input, variables, expected, output };
    return prepareQuestion(cuecard, asker, { input: message, options: { context, unit, executeTools: false } });
  }

  let schema: JsonSchema | undefined;
  for (const row of dataset.rows) schema = (await prepare(row, '')).rendered.output;
  const { root } = shapesOf(schema ?? UNKNOWN);

  return {
    name: `the judge ${judge.ref}`,
    async score({ row, output, key }): Promise<Verdict> {
      const { question } = await prepare(row, output);
      question.key = `${question.key}.${key}`;
      if (!settings.fresh) await book.recall([question.key]);
      const { output: reply, error, cost: judgeCost } = await book.ask(question);
      if (error) return { score: 0, judgeCost, error: { code: 'judge_failed', message: error.message } };

      const verdict = (typeof reply === 'string' && parseJson(reply)) || reply;
      const score = gradeOf(verdict, root);
      if (score === undefined) {
        throw new InputError(
          `The judge ${judge.ref} answered ${quote(reply)}, which is no score. Give it an output schema with a boolean, ` +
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
