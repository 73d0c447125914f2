import { CuecardError } from '../core/index.js';
import { isRecord, own, parseJson } from '../data/index.js';
import { type DataRow, jsonExcerpt, withInputVariables } from '../datasets/index.js';
import type { JsonSchema } from '../gate/index.js';
import { type Shape, shapesOf } from '../gate/internal.js';
import type { EvalAnswer } from '../store/index.js';
import { variableReader, variablesOf } from './cells.js';
import type { ScorerContext, Scoring } from './scorer-types.js';
import { type PinnedVersion, prepareCall } from './versions.js';

const SCORE_FIELDS = ['score', 'pass', 'passed', 'verdict', 'correct', 'grade', 'rating'];
const REASON_FIELDS = ['reason', 'reasoning', 'explanation', 'rationale'];
const GRADES = new Map([
  ...['pass', 'passed', 'yes', 'true', 'correct'].map((word) => [word, 1] as const),
  ...['fail', 'failed', 'no', 'false', 'incorrect'].map((word) => [word, 0] as const),
]);
const ANYTHING = {};

/**
 * Has a prompt grade each output. It gets the row's columns, `input`, `expected` and `output` as variables; a judge
 * whose template does not use `output` gets them all as one JSON message instead. A judge that fails gives no score.
 */
export async function scoreByJudge(judge: PinnedVersion, context: ScorerContext): Promise<Scoring> {
  const { cuecard, answers, fresh, model } = context;
  const dataset = withInputVariables(context.dataset, ['input', ...variablesOf(judge.version)]);
  const readVariables = variableReader(judge.version, dataset);
  const placesOutput = variablesOf(judge.version).includes('output');
  const caller = { ...judge, fallbackModel: model ?? dataset.replayed?.model };

  function prepare(row: DataRow, output: unknown): ReturnType<typeof prepareCall> {
    const { input, expected, variables, unit } = row;
    const values = { input, ...readVariables(dataset.rows[row.number - 1] ?? row), expected, output };
    const message = placesOutput ? undefined : { input, variables, expected, output };
    const options = { context: values, unit, executeTools: false, source: 'judge' } as const;
    return prepareCall(cuecard, caller, { input: message, options });
  }

  let schema: JsonSchema | undefined;
  for (const row of dataset.rows) schema = (await prepare(row, '')).rendered.output;

  function check({ output, error }: EvalAnswer): CuecardError | undefined {
    if (!error && readVerdict(output, schema)) return undefined;
    const message = error
      ? `The judge ${judge.ref} gave no verdict: ${error.message}`
      : `The judge ${judge.ref} answered ${jsonExcerpt(output)}, which is no score. Give it an output schema with a boolean, ` +
        `pass or fail, or a number (from 0 to 1, or with a minimum and a maximum), alone or in a field named ${SCORE_FIELDS.join(', ')}.`;
    return new CuecardError(message, { code: 'unreadable_verdict', fault: 'model' });
  }

  return {
    description: `the judge ${judge.ref}`,
    async score({ row, output, key }) {
      const { call } = await prepare(row, output);
      call.key = `${call.key}.${key}`;
      if (!fresh) await answers.recall([call.key]);
      const { output: reply, error, cost: judgeCost } = (await answers.ask(call, check)).answer;
      if (error) return { score: null, judgeCost, error: { code: 'judge_failed', message: error.message } };
      return { score: null, ...readVerdict(reply, schema), judgeCost };
    },
  };
}

/** The score from 0 to 1 in a judge's reply, with its reason. Undefined if the reply holds none. */
function readVerdict(reply: unknown, schema: JsonSchema = ANYTHING): { score: number; reason?: string } | undefined {
  const verdict = (typeof reply === 'string' && parseJson(reply)) || reply;
  const score = gradeOf(verdict, shapesOf(schema).root);
  const reason = REASON_FIELDS.map((name) => own(verdict, name)).find((text) => typeof text === 'string');
  return score === undefined ? undefined : { score, reason };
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
