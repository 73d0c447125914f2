// node --expose-gc peers/bench/rows/gateway/memory.js [chat | responses | streamed | translated]
// Sends 200,000 requests after a warm-up. Exits with 1 if the heap grew by more than 5 MB, or a run was not stored.
import { startCuecard } from './contenders.js';
import { underLoad } from './load.js';
import { WORK } from './work.js';

const { round, cuecard } = await underLoad(startCuecard, WORK[process.argv[2] ?? 'responses']);
const samples = [];
const { requests: warmUp } = await round(5);
for (let sent = 0; ; sent += (await round(5)).requests) {
  globalThis.gc();
  const { heapUsed, rss } = process.memoryUsage();
  samples.push({ requests: sent, heapMB: Math.round(heapUsed / 1e5) / 10, rssMB: Math.round(rss / 1e6) });
  if (sent >= 200_000) break;
}
console.table(samples);
const [first, last] = [samples[0], samples.at(-1)];
process.exit(last.heapMB - first.heapMB <= 5 && cuecard.recording.stored >= warmUp + last.requests ? 0 : 1);
