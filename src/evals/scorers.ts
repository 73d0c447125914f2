import { AgentCodeError } from '../agent/index.js';
import { InputError } from '../core/index.js';
import { isRecord, own } from '../data/index.js';
import { jsonExcerpt } from '../datasets/index.js';
import type { EvalEngine } from './eval-engine.js';
import { scoreByJudge } from './judge.js';
import { scoreByMatch } from './match.js';
import type { EvalSettings, Scorer, ScorerOptions } from './options.js';
import type { EvalPlan } from './run-calls.js';
import type { ScorerContext, Scoring } from './scorer-types.js';
import { type PinnedVersion, pinVersion } from './versions.js';

/** A scorer's options, with its judge pinned to a version. */
type PinnedScorer = Omit<ScorerOptions, 'judge'> & { judge?: PinnedVersion };

type PinnedEvalScorer = PinnedScorer & Pick<EvalSettings['scorers'][number], 'name' | 'minScore'>;

export function pinScorers(cuecard: EvalEngine, { scorers }: EvalSettings): Promise<PinnedEvalScorer[]> {
  return Promise.all(
    scorers.map(async ({ judge, ...scorer }) => ({
      ...scorer,
      judge: judge ? await pinVersion(cuecard, judge, { model: scorer.judgeModel }) : undefined,
    })),
  );
}

export async function prepareScorers(pinned: PinnedEvalScorer[], context: ScorerContext): Promise<EvalPlan['scorers']> {
  const scorers: EvalPlan['scorers'] = [];
  for (const { name, minScore, ...scorer } of pinned) {
    scorers.push({ name, minScore, ...(await prepareScorer(scorer, context)) });
  }
  return scorers;
}

/** Checks a scorer against the rows and the versions' schemas, before any call is made. */
export async function prepareScorer(
  { judge, scorer, ...matching }: PinnedScorer,
  context: ScorerContext,
): Promise<Scoring> {
  if (judge) return scoreByJudge(judge, context);
  if (!scorer) return scoreByMatch(context, matching);
  return scoreByFunction(typeof scorer === 'string' ? functionNamed(scorer, context.cuecard) : scorer);
}

function functionNamed(name: string, { scorerFunctions }: EvalEngine): Scorer {
  const scorer = own(scorerFunctions, name) as Scorer | undefined;
  if (scorer) return scorer;
  throw new InputError(
    `The function of the scorer "${name}" is not in the program that runs this eval. Run it where that function is, or choose another scorer.`,
  );
}

function scoreByFunction(scorer: Scorer): Scoring {
  return {
    description:
      scorer.name && !['default', 'scorer'].includes(scorer.name) ? `the function ${scorer.name}` : 'a function',
    async score({ row: { number, run, input, variables, expected }, output }) {
      const place = run ? `run ${run}` : `row ${number}`;
      let result: unknown;
      try {
        // A copy, since the row is scored again for every version, and then stored.
        result = await scorer(structuredClone({ output, expected, input, variables }));
      } catch (cause) {
        throw new AgentCodeError(`On ${place}, the scorer`, cause);
      }
      const { score, reason } = isRecord(result) ? result : { score: result, reason: undefined };
      if (typeof score === 'boolean' || (typeof score === 'number' && score >= 0 && score <= 1)) {
        return { score: Number(score), reason: reason == null ? undefined : String(reason) };
      }
      throw new InputError(
        `On ${place}, the scorer gave ${typeof result === 'number' ? result : jsonExcerpt(result)}. It must give a boolean, a number from 0 to 1, or { score, reason }.`,
      );
    },
  };
}
