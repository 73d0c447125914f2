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
  portkey: 'Portkey',
  library: 'Library',
  cli: 'Command line',
  http: 'HTTP',
};
const title = (name) => TITLES[name] ?? name;
const line = (name, text) => `  ${title(name).padEnd(18)}${text}`;
const failed = (failures) => Object.entries(failures).map(([name, why]) => line(name, `FAILED. ${why}`));

/** A target below 1 allows Cuecard to be slower, and reads better as a share of time. */
function describeTarget({ against, target, ratio, met }) {
  const [wanted, found] =
    target < 1
      ? [`at most ${times(1 / target)} the time ${against === 'limit' ? 'of ' : ''}${title(against)}`, 1 / ratio]
      : [`${times(target)} ${title(against)}`, ratio];
  return `${wanted}: ${met ? 'met' : '**missed**'} (${Number.isNaN(found) ? 'not measured' : `${found.toFixed(found < 10 ? 2 : 0)}x`})`;
}

export function describeRow({ name, micros, failures, targets }) {
  const measured = Object.entries(micros).map(([contender, time]) =>
    line(contender, duration(time).padStart(10) + times(time / micros.cuecard).padStart(10)),
  );
  return [name, ...measured, ...failed(failures), ...targets.map((target) => `  ${describeTarget(target)}`)].join('\n');
}

const cost = ({ micros, megabytes }) => `${duration(micros)}, ${megabytes} MB`;

export function describeJob({ name, costs, failures }) {
  const measured = Object.entries(costs).map(([way, used]) =>
    line(way, `${cost(used).padEnd(20)}${duration(used.cpuMicros)} of processor time in all`),
  );
  return [name, ...measured, ...failed(failures)].join('\n');
}

export function publishRows(rows) {
  const own = ({ micros }) => (micros.cuecard ? duration(micros.cuecard) : 'failed');
  const peers = ({ micros, failures }) =>
    [
      ...peersOf(micros).map(([peer, time]) => `${title(peer)} ${duration(time)} (${times(time / micros.cuecard)})`),
      ...Object.keys(failures).map((peer) => `${title(peer)} failed`),
    ].join('<br>');
  const limit = ({ micros }) => (micros.limit ? duration(micros.limit) : '');
  const cells = (row) => [row.name, own(row), peers(row), limit(row), row.targets.map(describeTarget).join('<br>')];
  publish('peers', table(['Work', 'Cuecard', 'Peers', 'Limit', 'Target'], rows.map(cells)));

  const headlines = rows.filter(({ headline }) => headline).map((row) => [row.name, own(row), peers(row)]);
  replaceSection('README.md', 'speed', table(['Work', 'Cuecard', 'Others, in the same run'], headlines));

  const bars = rows.flatMap(({ name, micros, quoted }) => {
    const [peer, time] = peersOf(micros)[0] ?? [];
    return peer && micros.cuecard && !quoted ? { name, peer: title(peer), ratio: time / micros.cuecard } : [];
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
