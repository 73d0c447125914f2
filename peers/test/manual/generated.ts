// The parts of the reference that are written from the code. `npm run docs` puts them on the page.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import Database from 'better-sqlite3';
import manifest from '../../../package.json' with { type: 'json' };
import { Cli } from '../../../src/cli/cli.js';
import { createProgram } from '../../../src/cli/program.js';
import { inputOf, loadSchemas, SERVER_OPERATIONS, STORE_OPERATIONS } from '../../../src/contract/index.js';
import { EVAL_LIMITS } from '../../../src/evals/options.js';
import { GATE_LIMITS } from '../../../src/gate/index.js';
import { openCuecard } from '../../../src/index.js';
import { DEFAULT_LIMITS } from '../../../src/server/limits.js';
import { TEMPLATE_LIMITS } from '../../../src/template/index.js';
import { folderWith } from '../../../test/support/folder-with.js';
import { ROOT, read } from './pages.js';

export const SOURCE = readdirSync(join(ROOT, 'src'), { recursive: true })
  .filter((file) => /(?<!\.test|\.test-d)\.ts$/.test(file))
  .map((file) => read(join('src', file)))
  .join('\n');

const code = (names) => names.map((name) => `\`${name}\``).join(', ');
const list = (items) => items.map((item) => `- ${item}`).join('\n');

/** The members of an exported interface or constant, each with the first paragraph of its doc comment. */
function membersOf(name) {
  const [body] = new RegExp(`^export (?:interface|const) ${name}\\b.*?^}`, 'ms').exec(SOURCE);
  const members = body.matchAll(/^(?: {2}\/\*\*((?:(?!\*\/).)*)\*\/\n)? {2}(?:readonly )?(\w+)[?:(<]/gms);
  return Array.from(members, ([, comment = '', name]) => ({
    name,
    summary: comment
      .split(/\n +\*\n/)[0]
      .replace(/\s*\n +\*?/g, '')
      .trim(),
  }));
}

const namesOf = (...types) => types.flatMap(membersOf).map(({ name }) => name);

function commands() {
  const stream = new PassThrough();
  const groups = new Map();
  for (const command of createProgram(new Cli({ stdin: stream, stdout: stream, stderr: stream })).commands) {
    const below = command.commands.map((each) => each.name());
    const entry = code([command.name()]) + (below.length > 0 ? ` (${code(below)})` : '');
    groups.set(command.helpGroup(), [...(groups.get(command.helpGroup()) ?? []), entry]);
  }
  return list([...groups].map(([heading, entries]) => `${heading} ${entries.join(', ')}`));
}

function limits() {
  const of = (title, values, declaration) => {
    const lines = membersOf(declaration).map(
      ({ name, summary }) => `\`${name}\`, ${values[name].toLocaleString('en-US')}: ${summary}`,
    );
    return `**${title}**\n\n${list(lines)}`;
  };
  const evals = Object.entries(EVAL_LIMITS).map(([name, most]) => `${most.toLocaleString('en-US')} \`${name}\``);
  return [
    of('Templates (`TEMPLATE_LIMITS`)', TEMPLATE_LIMITS, 'TEMPLATE_LIMITS'),
    of('The gate (`GATE_LIMITS`)', GATE_LIMITS, 'GATE_LIMITS'),
    of("A server's `limits` (`DEFAULT_LIMITS`)", DEFAULT_LIMITS, 'Limits'),
    `An eval's limits are ${evals.join(', ')}.`,
  ].join('\n\n');
}

/** The methods whose arguments cannot be guessed, each with the fields of its objects. */
async function methodArguments() {
  const s = await loadSchemas();
  const fieldsOf = (operation, ...leading) =>
    code(Object.keys(inputOf(operation, s).shape).filter((name) => !leading.includes(name)));
  const { prompts, runs } = STORE_OPERATIONS;
  const addRows = Object.values(SERVER_OPERATIONS).find(({ route }) => route === 'POST /datasets/add');
  const draft = new Set(['name', ...namesOf('PromptContent', 'PromptDraft')]);
  return list([
    `A prompt: ${code([...draft])}`,
    `\`prompts.save(prompt, options)\`: ${fieldsOf(prompts.save, 'prompt')}`,
    `\`prompts.push({ prompts, agents }, options)\`: ${fieldsOf(prompts.push, 'batch')}`,
    `\`datasets.add(name, options)\`: ${fieldsOf(addRows, 'name')}`,
    `\`runs.review(id, options)\`: ${fieldsOf(runs.review, 'id')}`,
    `\`runs.list(options)\`: ${fieldsOf(runs.list)}`,
  ]);
}

function columns(file) {
  const database = new Database(file, { readonly: true });
  const lines = ['prompt_templates', 'agent_definitions', 'observability_events'].map((table) => {
    const names = database.pragma(`table_info(${table})`).map(({ name }) => name);
    return `\`${table}\`: ${code(names.filter((name) => !name.startsWith('cuecard_')))}`;
  });
  database.close();
  return list(lines);
}

function exportsOf(path) {
  const index = read(join('src', path, 'index.ts'));
  if (/^export (?!(type )?\{)/m.test(index)) throw new Error(`The entry point ${path} must name each export.`);
  const names = [...index.matchAll(/^export (type )?\{([^}]*)\}/gm)].flatMap(([, allTypes, inside]) =>
    Array.from(inside.matchAll(/(type )?(?:\w+ as )?(\w+)/g), ([, type, name]) => ({ name, type: allTypes ?? type })),
  );
  const sorted = (types) => code(names.flatMap(({ name, type }) => (Boolean(type) === types ? name : [])).sort());
  return `**\`cuecard${path.slice(1)}\`** exports ${sorted(false)}. Its types are ${sorted(true)}.`;
}

/** The text of each generated section, by the name in its markers. */
export async function generateSections() {
  const file = join(folderWith(), 'cuecard.db');
  const cuecard = await openCuecard(file);
  const groups = Object.keys(STORE_OPERATIONS).filter((group) => group in cuecard);
  await cuecard.close();
  const options = ['CuecardOptions', 'CaptureOptions', 'RunLimits'].flatMap(membersOf);
  const entryPoints = Object.keys(manifest.exports).filter((path) => !path.endsWith('.json'));
  return {
    commands: commands(),
    engine: list([
      `The engine: ${code(namesOf('Cuecard').filter((name) => !groups.includes(name)))}`,
      ...groups.map((group) => `\`${group}\`: ${code(Object.keys(cuecard[group]))}`),
    ]),
    arguments: await methodArguments(),
    options: list(options.map(({ name, summary }) => `\`${name}\`: ${summary}`)),
    'call options': list([
      `An agent: ${code(namesOf('AgentConfig', 'AgentFields'))}`,
      `A call: ${code(namesOf('RunOptions'))}`,
      `Both, over the engine's: ${code(namesOf('RunLimits'))}`,
    ]),
    limits: limits(),
    columns: columns(file),
    exports: entryPoints.map(exportsOf).join('\n\n'),
  };
}
