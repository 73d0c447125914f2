// Results in words: for the terminal, and for the documentation.
import { writeFileSync } from 'node:fs';
import { chart } from './chart.js';
import { peersOf } from './compare.js';
import { duration, table, times } from './figures.js';
import { publish, ROOT, replaceSection } from './publish.js';
import { INTERFACES } from './run-job.js';

const TITLES = {
  agents: 'OpenAI Agents',
  ai: 'AI SDK',
  baml: 'BAML',
  cuecard: 'Cuecard',
  'cuecard among 10': 'among 10 prompts',
  dotprompt: 'Dotprompt',
  fastest: 'the fastest',
  handlebars: 'Handlebars',
  langchain: 'LangChain',
  langfuse: 'Langfuse',
  langgraph: 'LangGraph',
  limit: 'the limit',
  litellm: 'LiteLLM',
  tensorzero: 'TensorZero',
  portkey: 'Portkey',
  library: 'Library',
  cli: 'Command line',
  http: 'HTTP',
};
const title = (name) => TITLES[name] ?? name;
const line = (name, text) => `  ${title(name).padEnd(18)}${text}`;
const failed = (failures) => Object.entries(failures).map(([name, why]) => line(name, `FAILED. ${why}`));

function describeTarget({ against, target, ratio, met, ofMemory, maxMicros }) {
  const verdict = met === null ? 'not run' : met ? 'met' : '**missed**';
  if (maxMicros) return `within ${duration(maxMicros)}: ${verdict}`;
  // A target below 1 allows Cuecard to be slower, and reads better as a share of time.
  const [wanted, found] =
    target < 1
      ? [`at most ${times(1 / target)} the time ${against === 'limit' ? 'of ' : ''}${title(against)}`, 1 / ratio]
      : [ofMemory ? `${times(target)} less memory` : `${times(target)} ${title(against)}`, ratio];
  if (met === null) return `${wanted}: ${verdict}`;
  return `${wanted}: ${verdict} (${Number.isNaN(found) ? 'not measured' : `${found.toFixed(found < 10 ? 2 : 0)}x`})`;
}

/** A contender's time, and its memory where that was measured. */
const costIn = ({ micros, megabytes }, name) => duration(micros[name]) + (megabytes ? `, ${megabytes[name]} MB` : '');

export function describeRow(row) {
  const { name, micros, failures, notRun, targets } = row;
  return [
    name,
    ...Object.entries(micros).map(([contender, time]) =>
      line(contender, costIn(row, contender).padStart(10) + times(time / micros.cuecard).padStart(10)),
    ),
    ...failed(failures),
    ...notRun.map((peer) => line(peer, 'not run')),
    ...targets.map((target) => `  ${describeTarget(target)}`),
  ].join('\n');
}

const cost = ({ micros, megabytes }) => `${duration(micros)}, ${megabytes} MB`;

export function describeJob({ name, costs, failures }) {
  const measured = Object.entries(costs).map(([way, used]) =>
    line(way, `${cost(used).padEnd(20)}${duration(used.cpuMicros)} of processor time in all`),
  );
  return [name, ...measured, ...failed(failures)].join('\n');
}

export function publishRows(rows) {
  const own = (row) => (row.micros.cuecard ? costIn(row, 'cuecard') : 'failed');
  const peers = (row) =>
    [
      ...peersOf(row.micros).map(
        ([peer, time]) => `${title(peer)} ${costIn(row, peer)} (${times(time / row.micros.cuecard)})`,
      ),
      ...Object.keys(row.failures).map((peer) => `${title(peer)} failed`),
      ...row.notRun.map((peer) => `${title(peer)} not run`),
    ].join('<br>');
  const limit = ({ micros }) => (micros.limit ? duration(micros.limit) : '');
  const cells = (row) => [row.name, own(row), peers(row), limit(row), row.targets.map(describeTarget).join('<br>')];
  publish('peers', table(['Work', 'Cuecard', 'Peers', 'Limit', 'Target'], rows.map(cells)));

  const headlines = rows.filter(({ headline }) => headline).map((row) => [row.name, own(row), peers(row)]);
  replaceSection('README.md', 'speed', table(['Work', 'Cuecard', 'Others, in the same run'], headlines));

  const bars = rows.flatMap(({ name, micros }) => {
    const [peer, time] = peersOf(micros)[0] ?? [];
    return peer && micros.cuecard ? { name, peer: title(peer), ratio: time / micros.cuecard } : [];
  });
  writeFileSync(new URL('docs/images/performance.svg', ROOT), chart(bars));
}

export function publishJobs(jobs, section) {
  const cells = ({ name, costs, failures }) => [
    name,
    ...INTERFACES.map((way) => (costs[way] ? cost(costs[way]) : way in failures ? 'failed' : '')),
  ];
  publish(section, table(['Job', ...INTERFACES.map(title)], jobs.map(cells)));
}
