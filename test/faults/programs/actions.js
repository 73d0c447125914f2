// The child's side of `startProgram`.
import { writeSync } from 'node:fs';
import { CuecardError } from 'cuecard';

/** Lets the test call these functions by name. The process ends with the test's. */
export function offer(actions) {
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  process.on('message', async ({ id, action, args }) => {
    try {
      process.send({ id, value: await actions[action](...args) });
    } catch (error) {
      process.send({ id, error: { ...describe(error), stack: error.stack } });
    }
  });
}

/** Tells the test something. It is written before this returns, so a `kill -9` cannot take it back. */
export function note(fact) {
  writeSync(1, `${JSON.stringify(fact)}\n`);
}

export function describe(error) {
  const { name, code, message, retryable } = error;
  return { typed: error instanceof CuecardError, name, code, retryable, message: message.slice(0, 2000) };
}

/** Processor time, which other work on the machine hardly changes, as it does the clock's. */
export function cpuMs() {
  const { user, system } = process.cpuUsage();
  return Math.round((user + system) / 1000);
}
