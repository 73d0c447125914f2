// node peers/bench/run.js [filter] [--json] [--rounds N]
// Runs the rows whose file or name contains the filter. Exits with 1 if a target is missed. Build first.
import { readdirSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { runRow } from './harness.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { json: { type: 'boolean' }, rounds: { type: 'string' } },
});
const filter = (positionals[0] ?? '').toLowerCase();
const rounds = values.rounds && Number(values.rounds);
const folder = new URL('.', import.meta.url);
const files = readdirSync(folder).filter((file) => /^(?!(run|harness|contender)\.js$).*\.js$/.test(file));

const results = [];
for (const file of files.includes(`${filter}.js`) ? [`${filter}.js`] : files) {
  const url = new URL(file, folder);
  for (const row of (await import(url)).rows ?? []) {
    if (!`${file} ${row.name}`.toLowerCase().includes(filter)) continue;
    const result = await runRow(url, row, { rounds });
    results.push({ file, ...result });
    if (!values.json) print(result);
  }
}

if (values.json) console.log(JSON.stringify({ node: process.version, results }, null, 2));
if (results.length === 0) console.error(`No benchmark matches "${filter}".`);
process.exitCode = results.length > 0 && results.every(({ targets }) => targets.every(({ met }) => met)) ? 0 : 1;

function print({ name, micros, targets }) {
  const figure = (value) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
  console.log(`\n${name}`);
  for (const [contender, time] of Object.entries(micros)) {
    const ratio = figure(time / micros.cuecard);
    console.log(`  ${contender.padEnd(20)}${figure(time).padStart(12)} µs${ratio.padStart(10)}x`);
  }
  for (const { against, target, ratio, met } of targets) {
    console.log(`  ${met ? 'met   ' : 'MISSED'} ${figure(ratio)}x ${against}, against a target of ${figure(target)}x`);
  }
}
