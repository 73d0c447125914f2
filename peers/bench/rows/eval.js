// An eval through each tool's command line, from start to exit, on a simulated provider on loopback. Both send the same
// prompt and schema, 32 calls at a time, compare one field of each answer, and keep the results in a new SQLite file.
// CUECARD_BENCH_PROMPTFOO names promptfoo's program, and CUECARD_BENCH_PROMPTFOO_NODE the Node that it needs.
import { deepStrictEqual } from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { offlineEnv } from '../harness/offline.js';
import { ROOT } from '../harness/publish.js';
import { scratch } from '../harness/scratch.js';
import { startProvider } from './gateway/load.js';
import { API_KEY, PROMPT, WORK } from './gateway/work.js';

const ROWS = 2_000;
const AT_ONCE = '32';
const { CUECARD_BENCH_PROMPTFOO: PROMPTFOO, CUECARD_BENCH_PROMPTFOO_NODE: NODE = process.execPath } = process.env;
const { model, response_format } = WORK.chat.expanded;

/** The provider always says "pass", so every other row passes. */
function dataFile(expectedColumn) {
  const row = (_, index) => `Order ${index} is on its way.,parcel ${index},${index % 2 ? 'pass' : 'fail'}\n`;
  return `input,subject,${expectedColumn}\n${Array.from({ length: ROWS }, row).join('')}`;
}

/** Runs a command in a new folder with these files. Gives its time, its peak memory and what it printed. */
async function timeCommand([node, ...args], { baseURL, files, env }) {
  const cwd = scratch();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  const start = performance.now();
  const child = spawn(node, ['--import', new URL('../harness/probe.js', import.meta.url), ...args], {
    cwd,
    env: { ...offlineEnv(baseURL, cwd), OPENAI_API_KEY: API_KEY, OPENAI_BASE_URL: baseURL, ...env },
    stdio: ['ignore', 'pipe', 'inherit', 'pipe'],
  });
  process.on('exit', () => child.kill('SIGKILL'));
  const [output, used] = await Promise.all([text(child.stdout), text(child.stdio[3]), once(child, 'exit')]);
  return { micros: 1000 * (performance.now() - start), megabytes: JSON.parse(used).megabytes, output };
}

async function cuecard(baseURL) {
  const program = fileURLToPath(new URL('dist/cli/main.js', ROOT));
  const flags = ['--data', 'rows.csv', '--field', 'verdict', '--concurrency', AT_ONCE, '--json'];
  const frontMatter = JSON.stringify({ model: `openai/${model}`, output: { schema: PROMPT.output } });
  const { output, ...used } = await timeCommand([process.execPath, program, 'eval', 'grader.prompt', ...flags], {
    baseURL,
    files: { 'grader.prompt': `---\n${frontMatter}\n---\n${PROMPT.template}`, 'rows.csv': dataFile('expected') },
    env: { CUECARD_URL: 'cuecard.db' },
  });
  const { rowCount, versions } = JSON.parse(output);
  return { ...used, passed: rowCount * versions[0].score };
}

async function promptfoo(baseURL) {
  const messages = [
    { role: 'system', content: PROMPT.template },
    { role: 'user', content: '{{input}}' },
  ];
  const config = {
    prompts: ['file://grader.json'],
    providers: [{ id: `openai:responses:${model}`, config: { response_format } }],
    defaultTest: { options: { transform: 'output.verdict' } },
    tests: 'file://rows.csv',
  };
  const flags = ['--max-concurrency', AT_ONCE, '--no-cache', '--no-table', '--no-progress-bar'];
  const { output, ...used } = await timeCommand([NODE, PROMPTFOO, 'eval', ...flags], {
    baseURL,
    files: {
      'promptfooconfig.json': JSON.stringify(config),
      'grader.json': JSON.stringify(messages),
      'rows.csv': dataFile('__expected'),
    },
    env: { PROMPTFOO_DISABLE_TELEMETRY: '1', PROMPTFOO_DISABLE_UPDATE: '1' },
  });
  return { ...used, passed: Number(/([\d,]+) passed/.exec(output)?.[1].replaceAll(',', '')) };
}

const contender = (evaluate) => async () => {
  const { baseURL } = await startProvider();
  return {
    async measure() {
      const { passed, ...used } = await evaluate(baseURL);
      deepStrictEqual(passed, ROWS / 2, `${passed} rows passed.`);
      return used;
    },
  };
};

export const rows = [
  {
    name: 'Eval of 2,000 rows, by the command line',
    contenders: { cuecard: contender(cuecard), promptfoo: PROMPTFOO && contender(promptfoo) },
    targets: { promptfoo: 10 },
    memoryTargets: { promptfoo: 5 },
    rounds: 1,
    cold: true,
  },
];
