import { type Context, createContext, Script } from 'node:vm';

/** Unions and references can multiply each other's work without bound, so following them is counted. */
const STEPS = { base: 200_000, perCharacter: 20 };
/**
 * A keyword that loops is linear in its value, but a schema may apply thousands to one, and what a pattern costs cannot
 * be told beforehand. So that work is timed, on the processor's clock, which a busy machine does not advance.
 */
const CPU_MS = { base: 1_000, perCharacter: 0.000_25 };
/** The clock is read after this many turns of loops, so an ordinary reply never reads it. */
const TURNS_PER_LOOK = 20_000;
/** More turns than this in one go could outlast the allowance. */
const TURNS_UNGUARDED = 5_000_000;

/** The work that one check may take. Past it, these throw a `RangeError`. */
export interface Allowance {
  /** Begins the check of a reply of this length. */
  open(length: number): void;
  /** Counts one step, taken for this value. */
  step(value?: unknown): void;
  /** Precedes a loop of this many turns. */
  turn(turns: number): void;
  /** Precedes a loop over this value's characters, items or keys. */
  pass(value: unknown): void;
  /** Runs work of at most this many turns, and cuts it off if need be. It may then leave its own state half changed. */
  within<T>(turns: number, work: () => T): T;
  /** Runs work that is done once for a schema, and is not the reply's to pay for. */
  excused<T>(work: () => T): T;
}

export function createAllowance(): Allowance {
  let steps = 0;
  let turns = 0;
  let allowedMs = 0;
  let deadline: number | undefined;

  function remainingMs(): number {
    const now = cpuMs();
    deadline ??= now + allowedMs;
    if (now >= deadline) throw new RangeError('Out of time.');
    return deadline - now;
  }

  function turn(more: number): void {
    turns += more;
    if (turns < TURNS_PER_LOOK) return;
    turns = 0;
    remainingMs();
  }

  return {
    open(length) {
      steps = STEPS.base + STEPS.perCharacter * length;
      allowedMs = CPU_MS.base + CPU_MS.perCharacter * length;
      turns = 0;
      deadline = undefined;
    },
    step(value) {
      steps -= typeof value === 'string' || Array.isArray(value) ? 1 + (value.length >> 2) : 1;
      if (steps < 0) throw new RangeError('Out of steps.');
    },
    turn,
    pass: (value) => turn(1 + sizeOf(value)),
    within(most, work) {
      turn(most);
      return most > TURNS_UNGUARDED ? interruptibly(work, remainingMs()) : work();
    },
    excused(work) {
      const startedAt = cpuMs();
      const result = work();
      if (deadline !== undefined) deadline += cpuMs() - startedAt;
      return result;
    },
  };
}

export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function sizeOf(value: unknown): number {
  if (typeof value === 'string' || Array.isArray(value)) return value.length;
  let keys = 0;
  // Unlike `Object.keys`, this makes no list.
  if (typeof value === 'object') for (const _ in value) keys++;
  return keys;
}

let caller: { script: Script; context: Context } | undefined;

/** A script's timeout is Node's only way to stop synchronous work on the same thread. */
function interruptibly<T>(work: () => T, timeoutMs: number): T {
  caller ??= { script: new Script('work()'), context: createContext() };
  const { script, context } = caller;
  try {
    return script.runInContext(Object.assign(context, { work }), { timeout: Math.ceil(timeoutMs) });
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw cause;
    throw new RangeError('Out of time.', { cause });
  } finally {
    context.work = undefined;
  }
}
