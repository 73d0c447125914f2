import { CuecardError, messageOf } from '../core/index.js';
import { describeIssues, type Issue } from '../gate/index.js';
import type { Usage } from '../model/index.js';
import type { Attempt } from '../record/index.js';

/** What the model had said, and what that had cost, when the run gave up. */
export interface Progress {
  attempts: Attempt[];
  usage: Usage;
}

/** The model answered, but the run has no valid output. */
export abstract class UnansweredError extends CuecardError implements Progress {
  readonly attempts: Attempt[];
  readonly usage: Usage;
  /** What its replies cost in US dollars, or null if that is not known. */
  cost: number | null = null;

  constructor(message: string, code: string, { attempts, usage }: Progress) {
    super(message, { code, fault: 'model' });
    this.attempts = attempts;
    this.usage = usage;
  }
}

/** Every reply was rejected, by the gate or by a check. */
export class OutputError extends UnansweredError {
  override readonly name: string = 'OutputError';
  /** Why the last reply was rejected. */
  readonly issues: Issue[];

  constructor(issues: Issue[], progress: Progress) {
    const tries = progress.attempts.filter((attempt) => attempt.issues).length;
    super(
      `The model gave no valid answer in ${tries} ${tries === 1 ? 'try' : 'tries'}. The last was turned down:\n${describeIssues(issues)}\n` +
        'Read `attempts` for its replies. An example in the prompt, a simpler schema or a stronger model usually helps.',
      'invalid_output',
      progress,
    );
    this.issues = issues;
  }
}

/** The model declined, or the provider filtered the reply. Asking again would not help, so the run did not. */
export class RefusalError extends UnansweredError {
  override readonly name: string = 'RefusalError';

  constructor(kind: 'refusal' | 'filtered', progress: Progress) {
    const said = progress.attempts.at(-1)?.text.slice(0, 300);
    const what =
      kind === 'refusal' ? 'The model refused to answer' : "The provider's content filter withheld the reply";
    super(
      `${what}${said ? `: ${JSON.stringify(said)}` : ''}. Change the input or the prompt.`,
      kind === 'refusal' ? 'refusal' : 'content_filtered',
      progress,
    );
  }
}

/** The model kept calling tools. */
export class ToolLoopError extends UnansweredError {
  override readonly name: string = 'ToolLoopError';

  constructor(rounds: number, progress: Progress) {
    super(
      `The model was still calling tools after ${rounds} rounds. Raise \`maxToolRounds\`, or tell it in the prompt when to stop.`,
      'tool_rounds_exceeded',
      progress,
    );
  }
}

/** A prompt function, a check or a confidence function threw. `cause` is what it threw. */
export class AgentCodeError extends CuecardError {
  override readonly name: string = 'AgentCodeError';

  constructor(what: string, cause: unknown) {
    super(`${what} threw: ${messageOf(cause)}`, { code: 'agent_code_failed', fault: 'caller', cause });
  }
}
