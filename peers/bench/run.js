// node peers/bench/run.js [filter] [--large] [--write] [--json] [--rounds N]
// Runs the comparisons in rows/ and the whole jobs in jobs/ whose file or name contains the filter. Build first.
// `--large` runs the jobs at ten times their size instead. `--write` puts the figures in the documentation.
// Exits with 1 if a target is missed or anything fails.
import { parseArgs } from 'node:util';
import { runRow } from './harness/compare.js';
import { withPostgres } from './harness/postgres.js';
import { describeJob, describeRow, publishJobs, publishRows } from './harness/report.js';
import { runJob } from './harness/run-job.js';

const ROWS = ['render', 'resolve', 'agent-call', 'graph', 'gate', 'partial', 'gateway', 'eval', 'label-move', 'import'];
const JOBS = ['start', 'files', 'versions', 'runs', 'datasets', 'traffic', 'mcp'];

const flag = { type: 'boolean' };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { large: flag, write: flag, json: flag, rounds: { type: 'string' } },
});
const filter = (positionals[0] ?? '').toLowerCase();
if (values.write && !['', 'rows/', 'jobs/'].includes(filter)) {
  throw new Error('--write replaces whole tables, so its filter can only be rows/ or jobs/.');
}
const rounds = values.rounds && Number(values.rounds);

const compare = () => measure('rows', ROWS, (url, row) => runRow(url, row, { rounds }), describeRow);
const rows = values.large ? [] : await withPostgres(compare);
if (values.write && rows.length > 0) publishRows(rows);

const jobs = await measure('jobs', JOBS, (url, job) => runJob(url, job, values), describeJob);
if (values.write && jobs.length > 0) publishJobs(jobs, values.large ? 'large jobs' : 'jobs');

const results = [...rows, ...jobs];
if (values.json) console.log(JSON.stringify({ node: process.version, rows, jobs }, null, 2));
if (results.length === 0) console.error(`No benchmark matches "${filter}".`);
const passed = ({ targets = [], failures }) =>
  targets.every(({ met }) => met !== false) && Object.keys(failures).length === 0;
process.exitCode = results.length > 0 && results.every(passed) ? 0 : 1;

/** Each file of a folder exports a list that is named as the folder is. */
async function measure(folder, files, run, describe) {
  const results = [];
  for (const file of files) {
    if ([...ROWS, ...JOBS].includes(filter) && file !== filter) continue;
    const url = new URL(`${folder}/${file}.js`, import.meta.url);
    for (const work of (await import(url))[folder]) {
      if (!`${folder}/${file} ${work.name}`.toLowerCase().includes(filter)) continue;
      const result = await run(url, work);
      if (!result) continue;
      results.push(result);
      if (!values.json) console.log(`\n${describe(result)}`);
    }
  }
  return results;
}
