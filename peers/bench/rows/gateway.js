// A gateway on one core under 32 connections, in front of a simulated provider that answers at once. Needs `wrk` and
// `taskset`. Cuecard checks a key, resolves and renders a prompt, gates the reply and records the run in a SQLite file;
// the others are sent the finished request. With CUECARD_BENCH_CLOCK=cpu a round gives processor time, not wall time.
import { startCuecard, startLimit, startPortkey } from './gateway/contenders.js';
import { underLoad } from './gateway/load.js';
import { WORK } from './gateway/work.js';

const WARM_UP = 8_000;

const contender = (start, work) => async () => {
  const { round } = await underLoad(start, work);
  let served = 0;
  return {
    async measure() {
      // Counted in requests, so that every contender's code is optimised however fast it or the machine is.
      while (served < WARM_UP) served += (await round(2)).requests;
      return (await round(2)).micros;
    },
  };
};

export const rows = Object.values(WORK).map((work) => ({
  name: `Gateway, ${work.name}`,
  contenders: {
    cuecard: contender(startCuecard, work),
    ...(work.target && { portkey: contender(startPortkey, work) }),
    ...(work.provider === 'openai' && { limit: contender(startLimit, work) }),
  },
  targets: work.target ? { portkey: work.target } : {},
  rounds: 5,
  headline: work === WORK.chat,
}));
