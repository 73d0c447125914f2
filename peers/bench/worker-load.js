// node peers/bench/worker-load.js [MODEL_MS]
// A live call's time through a server's gateway, with and without a judge on every run and a shadow on every call in
// the same server. The provider is simulated, and answers after MODEL_MS (default 100). Build first.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { openCuecard } from 'cuecard';
import { scratch } from './harness/scratch.js';

const MODEL_MS = Number(process.argv[2] ?? 100);
const [CALLS_A_SECOND, CALLS_A_ROUND, ROUNDS, TARGET] = [40, 200, 5, 1.5];
const KEY = 'the-admin-key-of-this-benchmark';
const BIN = join(import.meta.dirname, '../../dist/cli/main.js');

let modelCalls = 0;
const provider = createServer(async (request, response) => {
  // No two answers agree, so the shadow stays undecided, and its judge reads both.
  const content = (await text(request)).includes('polite?') ? 'true' : `Hello, ${randomUUID()}`;
  modelCalls++;
  await sleep(MODEL_MS);
  response.setHeader('content-type', 'application/json');
  response.end(
    JSON.stringify({ choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }] }),
  );
});
await once(provider.listen(0, '127.0.0.1'), 'listening');

const folder = scratch();
const env = {
  CUECARD_URL: join(folder, 'cuecard.db'),
  CUECARD_ADMIN_KEY: KEY,
  CUECARD_LOG_LEVEL: 'warn',
  CUECARD_MODEL: 'compatible/simulated',
  CUECARD_COMPATIBLE_BASE_URL: `http://127.0.0.1:${provider.address().port}/v1`,
};
const server = spawn(process.execPath, [BIN, 'serve', '--port', '0'], { env, stdio: ['ignore', 'pipe', 'inherit'] });
process.once('exit', () => server.kill());
let url;
for await (const line of createInterface(server.stdout)) {
  url = /http:\/\/[\w.]+:\d+/.exec(line)?.[0];
  if (url) break;
}

server.stdout.resume();
const admin = await openCuecard(url, { key: KEY, cacheDir: folder });
for (const template of ['Greet the customer.', 'Greet them warmly.'])
  await admin.prompts.save({ name: 'greeter', template });
await admin.prompts.save({ name: 'judge', template: 'Is the output polite?', output: { type: 'boolean' } });

async function call() {
  const start = performance.now();
  const body = JSON.stringify({ prompt: { id: 'greeter' }, messages: [{ role: 'user', content: 'Hi' }] });
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: 'POST',
    headers: { authorization: `Bearer ${KEY}` },
    body,
  });
  const reply = await response.text();
  if (!response.ok) throw new Error(reply);
  return performance.now() - start;
}

/** Calls start on time whether or not earlier ones have ended, so a stall delays every call that it meets. */
const round = () =>
  Promise.all(Array.from({ length: CALLS_A_ROUND }, (_, at) => sleep((1000 * at) / CALLS_A_SECOND).then(call)));

const times = { alone: [], working: [] };
for (let count = -1; count < ROUNDS; count++) {
  const alone = await round();
  await admin.scorers.save({ name: 'polite', prompt: 'greeter', judge: 'judge', sample: 1 });
  await admin.rollouts.start('greeter', { version: 2, shadow: true, metric: 'preference' });
  const working = await round();
  const { shadow } = await admin.rollouts.stop('greeter');
  if (shadow.compared === 0) throw new Error(`The shadow did no work: ${JSON.stringify(shadow)}`);
  await admin.scorers.remove('polite');
  // The first round warms up.
  if (count >= 0) times.alone.push(...alone);
  if (count >= 0) times.working.push(...working);
}

const quantile = (values, q) => values.toSorted((a, b) => a - b)[Math.floor(q * values.length)];
for (const [name, values] of Object.entries(times)) {
  console.log(`${name}: p50 ${quantile(values, 0.5).toFixed(1)} ms, p99 ${quantile(values, 0.99).toFixed(1)} ms`);
}
const ratio = quantile(times.working, 0.99) / quantile(times.alone, 0.99);
const workerCalls = modelCalls - 2 * (ROUNDS + 1) * CALLS_A_ROUND;
console.log(`p99 ratio ${ratio.toFixed(2)} (target ${TARGET}), while the worker made ${workerCalls} calls`);
await admin.close();
process.exit(ratio <= TARGET ? 0 : 1);
