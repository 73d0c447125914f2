import { remember } from '../data/index.js';
import { prepareCall } from '../evals/internal.js';
import type { EvalCall, ImproveProgress } from '../store/index.js';
import { type Candidate, type Editable, mean, meanScore, type RowExample, unasked } from './candidate.js';
import { examplePool } from './examples.js';
import { answerRows, draftOf, type Improvement } from './job.js';
import { type Random, seededRandom, shuffled } from './random.js';
import type { Case } from './rows.js';
import { describeCases, readEdit } from './teacher.js';

/** The verdict's part of the budget may grow to this, when answers take re-asks or retries. */
const MOST_RESERVED = 0.7;

/** All that the search can do: make candidates, score them on the search rows, and ask the teacher. It reports the progress. */
export class Trials {
  /** In the order in which races ask them. */
  readonly rows: readonly Case[];
  readonly random: Random;
  readonly maxExamples: number;
  readonly hasTeacher: boolean;
  /** The prompt as it is. */
  readonly start: Candidate;
  readonly edits = { proposed: 0, discarded: 0 };
  readonly shownToTeacher = new Set<Case>();
  /** Why the teacher last gave no reply. */
  teacherError?: string;
  stage: ImproveProgress['stage'];
  leader: Candidate;
  readonly #job: Improvement;
  readonly #candidates = new Map<string, Candidate>();

  constructor(job: Improvement) {
    const { template, examples = [] } = job.baseline.version;
    this.#job = job;
    this.random = seededRandom(job.settings.seed);
    this.rows = shuffled(job.searchRows, this.random);
    this.maxExamples = job.plan.maxExamples;
    this.hasTeacher = job.teacher !== undefined;
    this.stage = this.maxExamples > 0 ? 'examples' : 'text';
    this.start = this.leader = this.candidate({ template, examples });
    this.#reserve();
  }

  get spent(): number {
    return this.#job.budget.spent;
  }

  get left(): number {
    return this.#job.budget.left;
  }

  /** What one scored answer takes, with its re-asks and judges. The prompt as it is may need more re-asks than the others. */
  get callsPerAnswer(): number {
    const callsOf = ({ results }: Candidate): number =>
      mean(Array.from(results.values(), ({ call }) => call.calls ?? 1));
    return Math.max(1, callsOf(this.start), callsOf(this.leader)) + this.#job.judges;
  }

  get progress(): ImproveProgress {
    const { stage, leader, start, spent: calls } = this;
    const rows = leader.results.size;
    const best = rows > 0 ? { score: meanScore(leader), baselineScore: meanScore(start), rows } : null;
    const { budget } = this.#job.settings;
    return { stage, calls, budget, candidates: this.#candidates.size, edits: { ...this.edits }, best };
  }

  canAfford(answers: number): boolean {
    return this.left >= answers * this.callsPerAnswer;
  }

  /** The same content gives the same candidate, with the answers that it has. */
  candidate(content: Editable): Candidate {
    const draft = draftOf(this.#job, content);
    return remember(this.#candidates, draft.hash, () => ({ ...content, draft, results: new Map() }));
  }

  examplePool(): RowExample[] {
    return examplePool(this.#job.exampleInputs, this.#job.baseline.version, [...this.#candidates.values()]);
  }

  /** Asks each candidate those of the rows that it has not answered. A call that goes unanswered leaves no result. */
  async score(candidates: readonly Candidate[], rows: readonly Case[]): Promise<void> {
    for (const candidate of candidates) {
      const { draft, results } = candidate;
      const asked = unasked(candidate, rows).slice(0, Math.max(0, this.left / this.callsPerAnswer));
      if (asked.length === 0) continue;
      const answered = await answerRows(this.#job, [draft], asked);
      for (const [index, row] of asked.entries()) {
        const call = answered.rows[index]?.results[0]?.calls[0] as EvalCall;
        const scores = Object.values(call.scores ?? [call]).map(({ score }) => score);
        if (scores.every((score) => score !== null)) results.set(row, { score: mean(scores), call });
      }
      this.#reserve();
      this.#job.settings.onProgress?.(this.progress);
    }
  }

  /** The parent with the teacher's edit. Undefined if that had to be discarded. */
  async edit(parent: Candidate, rows: readonly Case[]): Promise<Candidate | undefined> {
    const { cuecard, teacher, baseline, budget, settings } = this.#job;
    if (!teacher) return undefined;
    for (const row of rows) this.shownToTeacher.add(row);
    const input = describeCases(parent, rows, baseline);
    const { call } = await prepareCall(cuecard, teacher, { input, options: { maxReasks: 0 } });
    // The same request may be made twice, in the hope of another edit. An erasure finds edits by this ending.
    call.key += `.${this.edits.proposed++}.edit`;
    if (!settings.eval.fresh) await budget.recall([call.key]);
    const { output, error } = (await budget.ask(call)).answer;
    this.teacherError = error?.message;
    const template = readEdit(output, parent.template);
    if (template === undefined) this.edits.discarded += 1;
    settings.onProgress?.(this.progress);
    return template === undefined ? undefined : this.candidate({ template, examples: parent.examples });
  }

  /** Keeps the verdict's calls out of the search's reach. Those that it made early come out of its own part. */
  #reserve(): void {
    const { budget, plan, judges } = this.#job;
    const needed = (plan.verdictCalls * this.callsPerAnswer) / (1 + judges);
    budget.limit = Math.floor(plan.budget - Math.min(needed, plan.budget * MOST_RESERVED)) + budget.early;
  }
}
