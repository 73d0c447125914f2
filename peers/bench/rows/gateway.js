// A gateway on one core under 32 connections, in front of a simulated provider that answers at once. Needs `wrk` and
// `taskset`. Cuecard checks a key, resolves and renders a prompt, gates the reply by its schema and records the run in a SQLite file;
// the others are sent the finished request.
import { startCuecard, startLimit, startPortkey } from './gateway/contenders.js';
import { underLoad } from './gateway/load.js';
import { PYTHON, startLiteLlm, startTensorZero } from './gateway/python-gateways.js';
import { WORK } from './gateway/work.js';

const WARM_UP = 8_000;

const contender = (start, work) => async () => {
  const { round, pid } = await underLoad(start, work);
  let served = 0;
  return {
    async measure() {
      // Counted in requests, so that V8 has optimised the code however fast it or the machine is.
      while (pid === process.pid && served < WARM_UP) served += (await round(1)).requests;
      return (await round(2)).micros;
    },
  };
};

function row(work, others, targets) {
  const starts = Object.entries({ cuecard: startCuecard, ...others });
  const contenders = Object.fromEntries(starts.map(([name, start]) => [name, start && contender(start, work)]));
  return { name: `Gateway, ${work.name}`, contenders, targets, rounds: 3, headline: work === WORK.chat };
}

const [portkey, limit] = [startPortkey, startLimit];
const [litellm, tensorzero] = PYTHON ? [startLiteLlm, startTensorZero] : [];

export const rows = [
  row(WORK.chat, { portkey, litellm, tensorzero, limit }, { portkey: 5, litellm: 10 }),
  row(WORK.responses, { portkey, limit }, { portkey: 5 }),
  // Portkey 1.15 is left out: on Node 20 it fails this request, writing to a response's immutable headers.
  row(WORK.streamed, { limit }, { limit: 1 / 3 }),
  row(WORK.translated, { portkey }, { portkey: 5 }),
];
