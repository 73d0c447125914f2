// Each measured figure stands once in the documentation, between a pair of markers that only these commands fill.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, totalmem, type } from 'node:os';

export const ROOT = new URL('../../../', import.meta.url);

/** Replaces what stands between `<!-- name -->` and `<!-- /name -->`. */
export function replaceSection(path, name, text) {
  const file = new URL(path, ROOT);
  const page = readFileSync(file, 'utf8');
  const [open, close] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
  const [start, end] = [page.indexOf(open), page.indexOf(close)];
  if (start === -1 || end < start) throw new Error(`${path} has no ${open} … ${close}.`);
  writeFileSync(file, `${page.slice(0, start)}${open}\n\n${text}\n\n${page.slice(end)}`);
  execFileSync('npx', ['--no', 'biome', 'format', '--write', path], { cwd: ROOT });
}

/** Fills a section of the performance page, and says where and when it was measured. */
export function publish(name, text) {
  const machine = `${availableParallelism()} cores (${cpus()[0].model}) with ${Math.round(totalmem() / 2 ** 30)} GB`;
  const date = new Date().toISOString().slice(0, 10);
  const origin = `Measured on ${date}: Node ${process.versions.node}, ${type()}, ${machine}, at a load average of ${loadavg()[1].toFixed(1)}.`;
  replaceSection('docs/performance.md', name, `${text}\n\n${origin}`);
}
