// Bounds the work of checking one reply, so that no schema can stall the process.
import { type Context, createContext, Script } from 'node:vm';

/** References and unions can multiply each other's work, and Ajv's errors with it, so following them is counted. */
const STEPS = { base: 200_000, perCharacter: 20 };
/** All other work is timed. A check may have to compile parts of its schema, so a large schema gets longer. */
const TIME_MS = { base: 1_000, perCharacter: 0.000_25, perSubschema: 0.5 };
/** Starting a timer costs more than most checks, so work up to this (steps × schema cost × reply length) has none. */
const UNTIMED_WORK = 100_000_000;

export interface SchemaSize {
  subschemas: number;
  /** The most work that one character of a reply can cause in one step. `Infinity` if there is no telling. */
  cost: number;
}

export interface WorkLimit {
  /** Counts one step. Returns true, so that it can serve as a validation keyword. */
  step(): true;
  /** Runs a check, perhaps more than once, and throws a `RangeError` if it takes too much work. */
  run<T>(schema: SchemaSize, replyLength: number, check: () => T): T;
}

/** `onInterrupt` is called after a check was stopped at an arbitrary point, to drop what it may have left half built. */
export function createWorkLimit(onInterrupt: () => void): WorkLimit {
  let stepsLeft = 0;

  function runTimed<T>(limitMs: number, check: () => T): T {
    for (let timeoutMs = limitMs; ; timeoutMs *= 2) {
      const startedAt = cpuMs();
      const finished = runWithTimeout(check, timeoutMs);
      if (finished) return finished.result;
      onInterrupt();
      // The timer runs on the wall clock. On a busy machine the check may not have had its time yet.
      if (cpuMs() - startedAt > limitMs / 4) throw new RangeError('Out of time.');
    }
  }

  return {
    step() {
      if (--stepsLeft < 0) throw new RangeError('Out of steps.');
      return true;
    },
    run({ subschemas, cost }, replyLength, check) {
      const steps = STEPS.base + STEPS.perCharacter * replyLength;
      stepsLeft = Math.min(steps, UNTIMED_WORK / (cost * (replyLength + 1)) - 1);
      try {
        if (stepsLeft >= 0) return check();
      } catch (error) {
        if (stepsLeft >= 0) throw error;
      }
      return runTimed(TIME_MS.base + TIME_MS.perCharacter * replyLength + TIME_MS.perSubschema * subschemas, () => {
        stepsLeft = steps;
        return check();
      });
    },
  };
}

/** The processor time that this process has used. */
export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

let caller: { script: Script; context: Context } | undefined;

/** Gives nothing if time ran out. A script's timeout is Node's only way to stop synchronous work on the same thread. */
function runWithTimeout<T>(work: () => T, timeoutMs: number): { result: T } | undefined {
  caller ??= { script: new Script('work()'), context: createContext() };
  const { script, context } = caller;
  try {
    return { result: script.runInContext(Object.assign(context, { work }), { timeout: Math.ceil(timeoutMs) }) };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return undefined;
    throw error;
  } finally {
    context.work = undefined;
  }
}
