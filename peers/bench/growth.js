// node peers/bench/growth.js [filter] [--scale 0.1] [--write]
// How costs grow with the store: each row of growth/ holds one figure to a multiple of another from the same run.
// Build first. `--scale` shrinks the sizes. `--write` puts the figures in the documentation.
// Exits with 1 if a target is missed.
import { parseArgs } from 'node:util';
import { duration, figure, table, times } from './harness/figures.js';
import { publish } from './harness/publish.js';

/**
 * @typedef {object} Row A file in growth/ exports `rows`, a list of these.
 * @property {string} name `#` stands for the size.
 * @property {number} size
 * @property {(size: number) => Promise<Figure[]>} measure
 *
 * @typedef {object} Figure
 * @property {'micros' | 'megabytes' | 'bytes'} unit
 * @property {number} value
 * @property {string} [against] What `baseline` is a figure of.
 * @property {number} [baseline]
 * @property {number} limit The most that `value` may be: as a multiple of `baseline`, if there is one.
 */

const FILES = ['history', 'labels', 'files', 'callers', 'chat', 'replicas'];
const UNITS = {
  micros: duration,
  megabytes: (value) => `${figure(value)} MB`,
  bytes: (value) => (value < 1e6 ? `${figure(value / 1e3)} KB` : `${figure(value / 1e6)} MB`),
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { scale: { type: 'string', default: '1' }, write: { type: 'boolean' } },
});
const filter = (positionals[0] ?? '').toLowerCase();
if (values.write && filter) throw new Error('--write replaces the whole table, so it takes no filter.');

const lines = [];
let missed = 0;
for (const file of FILES) {
  for (const row of (await import(`./growth/${file}.js`)).rows) {
    if (!`${file} ${row.name}`.toLowerCase().includes(filter)) continue;
    const size = Math.round(row.size * Number(values.scale));
    for (const { unit, value, against, baseline, limit } of await row.measure(size)) {
      const spell = UNITS[unit];
      const met = value <= limit * (baseline ?? 1);
      const verdict = met ? 'met' : '**missed**';
      const line = [
        row.name.replaceAll('#', figure(size, 6)),
        spell(value),
        against ? `${against}: ${spell(baseline)}` : '',
        against
          ? `at most ${times(limit)}: ${verdict} (${(value / baseline).toFixed(2)}x)`
          : `at most ${spell(limit)}: ${verdict}`,
      ];
      console.log(line.join(' | '));
      lines.push(line);
      if (!met) missed += 1;
    }
  }
}
if (values.write) publish('growth', table(['Work', 'Cost', 'Beside', 'Target'], lines));
process.exitCode = lines.length > 0 && missed === 0 ? 0 : 1;
