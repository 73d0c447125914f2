// Compares Cuecard with its peers. Each contender has a process of its own, so none warms or pollutes another's
// optimised code. Rounds are interleaved, so drift in the machine hits all alike, and only ratios of medians count.
import { deepStrictEqual } from 'node:assert';
import { fork } from 'node:child_process';
import { once } from 'node:events';

/**
 * @typedef {object} Row One kind of work. A benchmark file exports `rows`, a list of these.
 * @property {string} name
 * @property {(index: number) => unknown} [input] Makes one of the 64 input sets.
 * @property {Record<string, () => Contender | Promise<Contender>>} contenders Set-up functions; one is `cuecard`.
 * @property {Record<string, number>} targets How many times as fast as a contender, or as the `fastest` peer, Cuecard
 *   has to be. A contender called `limit` (hand-written code with no checks) is not a peer.
 * @property {number} [rounds]
 *
 * @typedef {Function | { run: Function, normalize?: Function } | { measure: () => number | Promise<number> }} Contender
 *   `run(input)`, sync or async, is timed. `normalize(output)` is not: it brings outputs to one shape for comparing.
 *   `measure()` is for work that times itself, and gives one round's microseconds per operation.
 */

export const INPUT_SETS = 64;

const QUIET_PEERS = {
  LANGSMITH_TRACING: 'false',
  LANGCHAIN_TRACING_V2: 'false',
  OPENAI_AGENTS_DISABLE_TRACING: '1',
  NODE_NO_WARNINGS: '1',
};

/** Runs one row of the benchmark file at `url`. Throws if the contenders' outputs differ. */
export async function runRow(url, row, { rounds = row.rounds ?? 9 } = {}) {
  const contenders = Object.keys(row.contenders).map((name) => startContender(url, row.name, name));
  try {
    const outputs = new Map(await Promise.all(contenders.map(async ({ name, ready }) => [name, await ready])));
    for (const [name, output] of outputs) {
      if (output) deepStrictEqual(output, outputs.get('cuecard'), `${row.name}: ${name} and cuecard disagree`);
    }
    for (const contender of contenders) await contender.round(); // Warms up.
    const samples = contenders.map(() => []);
    for (let round = 0; round < rounds; round++) {
      for (const [index, contender] of contenders.entries()) samples[index].push(await contender.round());
    }
    const micros = Object.fromEntries(contenders.map(({ name }, index) => [name, median(samples[index])]));
    return { name: row.name, micros, targets: judge(micros, row.targets) };
  } finally {
    for (const { child } of contenders) child.kill();
  }
}

function startContender(url, row, name) {
  const child = fork(new URL('contender.js', import.meta.url), [String(url), row, name], {
    env: { ...process.env, ...QUIET_PEERS },
    serialization: 'advanced',
  });
  const died = once(child, 'exit').then(([code]) => Promise.reject(new Error(`${row}: ${name} exited with ${code}`)));
  const reply = () => Promise.race([once(child, 'message').then(([message]) => message), died]);
  const round = () => {
    child.send('round');
    return reply();
  };
  return { name, child, ready: reply(), round };
}

function judge(micros, targets) {
  const peers = Object.entries(micros).filter(([name]) => !name.startsWith('cuecard') && name !== 'limit');
  const fastest = Math.min(...peers.map(([, time]) => time));
  return Object.entries(targets).map(([against, target]) => {
    const ratio = (against === 'fastest' ? fastest : micros[against]) / micros.cuecard;
    return { against, target, ratio, met: ratio >= target };
  });
}

function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
