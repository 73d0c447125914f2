// The process of one contender: it sends its outputs for comparing, then times a round whenever it is asked.
import { now } from './clock.js';

const INPUT_SETS = 64;
const ROUND_MS = 60;
/** Long enough for V8 to have optimised what is hot. */
const WARM_UP_MS = 300;

const [url, rowName, name] = process.argv.slice(2);
const row = (await import(url)).rows.find((candidate) => candidate.name === rowName);
const made = await row.contenders[name]();
const { run, normalize = (output) => output, slow, measure } = typeof made === 'function' ? { run: made } : made;
const inputs = Array.from({ length: slow ? 1 : INPUT_SETS }, (_, index) => row.input?.(index) ?? index);

/** Reads an output as its user would. `byteLength` makes V8 flatten a string that was only joined lazily. */
function consume(output) {
  if (typeof output === 'string') return Buffer.byteLength(output);
  if (!Array.isArray(output)) return output ? 1 : 0;
  let size = 0;
  for (const item of output) size += consume(item?.content ?? item?.text ?? item);
  return size;
}

async function timeRound() {
  const ms = rounds++ === 0 ? WARM_UP_MS : ROUND_MS;
  let calls = 0;
  let passes = 1;
  const start = now();
  // The clock is read after ever longer stretches, so reading it costs the fastest work nothing.
  for (; now() - start < ms; passes = Math.ceil(passes * 1.2)) {
    for (let pass = 0; pass < passes; pass++) {
      if (isAsync) for (const input of inputs) consumed += consume(await run(input));
      else consumed += syncPass();
    }
    calls += passes * inputs.length;
  }
  return ((now() - start) * 1000) / calls;
}

function syncPass() {
  let size = 0;
  for (const input of inputs) size += consume(run(input));
  return size;
}

export let consumed = 0;
let rounds = 0;
let isAsync = false;
const outputs = [];
for (const input of measure ? [] : inputs) {
  const output = run(input);
  isAsync ||= typeof output?.then === 'function';
  outputs.push(await normalize(await output));
}

process.on('message', async () => process.send(await (measure ?? timeRound)()));
process.on('disconnect', () => process.exit());
process.send(measure ? null : outputs);
