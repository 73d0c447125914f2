import type { Answers, Run } from './run.js';
import type { Values } from './values.js';

// Rendering is synchronous. When the caller's own code gives it a promise, the render is abandoned, and starts again
// once the promise has settled, with every answer that it has had so far.

/** Whether any member of an object is an async function. */
export type Waits<Members> = true extends {
  [Key in keyof Members]: Members[Key] extends (...args: never[]) => PromiseLike<unknown> ? true : false;
}[keyof Members]
  ? true
  : false;

export type PromiseIf<Async extends boolean, Result> = Async extends true ? Promise<Result> : Result;

class Unanswered extends Error {
  readonly answers: Promise<Answers>;

  constructor(answers: Promise<Answers>) {
    super('The render is waiting for a promise.');
    this.answers = answers;
  }
}

/** Calls `question` once for a render, however often the render starts again. */
export function ask(run: Run, source: object, question: () => unknown): unknown {
  run.answers ??= new Map();
  const { answers } = run;
  if (answers.has(source)) return answers.get(source);
  const answer = question();
  if (answer instanceof Promise) throw new Unanswered(answer.then((value) => answers.set(source, value)));
  answers.set(source, answer);
  return answer;
}

/** Makes a render give a promise when it has had to wait. Callers' types say when that is, through `PromiseIf`. */
export function waiting<Result>(render: (values: Values, answers?: Answers) => Result): (values?: object) => Result {
  function attempt(values: object, answers?: Answers): Result {
    try {
      return render(values as Values, answers);
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
      return error.answers.then((known) => attempt(values, known)) as Result;
    }
  }
  return (values = {}) => attempt(values);
}
