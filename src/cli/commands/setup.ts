import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import type { STARTER } from '../../demo/index.js';
import { readPromptFiles } from '../../files/index.js';
import { migrationSql } from '../../store/index.js';
import { addCommand } from '../add-command.js';
import { type Cli, UsageError } from '../cli.js';
import { bold, cyan, dim, green, grid, indent, lines, paragraphs } from '../output/text.js';
import { describePush, pushSourceOf } from './files.js';

export function addSetupCommands(program: CommandUnknownOpts, cli: Cli): void {
  addCommand(program, 'init [dir]', {
    summary: 'Start a project with an example agent and its prompt',
    details: 'Writes the files to DIR (default: prompts) and pushes them. A file that is already there is kept.',
    examples: ['cuecard init', 'cuecard init ai/prompts --store postgres://localhost/app'],
  })
    .option('--judges', 'Also write two judges for `cuecard scorers`: judges/supported and judges/rubric')
    .action(async (dir = 'prompts', { judges }) => {
      const cuecard = await cli.engine({ missing: 'create' });
      const demo = await import('../../demo/index.js');
      const files = Object.entries({ ...demo.STARTER_FILES, ...(judges && demo.JUDGE_FILES) }).map(([name, text]) => {
        const path = join(dir, name);
        mkdirSync(dirname(path), { recursive: true });
        const written = !existsSync(path);
        if (written) writeFileSync(path, text, { flag: 'wx' });
        return { path, written };
      });

      // What the store has under these names may be in use, so only `push` replaces it.
      const { prompts, agents } = await readPromptFiles(files.map(({ path }) => path));
      const { catalog } = cuecard;
      const fresh = {
        prompts: prompts.filter(({ name }) => !catalog.prompts.has(name)),
        agents: agents.filter(({ id }) => !catalog.agents.has(id)),
      };
      const isNew = fresh.prompts.length + fresh.agents.length > 0;
      const pushed = isNew
        ? await cuecard.prompts.push(fresh, { note: 'cuecard init', source: pushSourceOf([dir]) })
        : null;

      const next = nextSteps(dir, demo.STARTER).map(([words, purpose]) => ({
        command: commandLine(cli, words),
        purpose,
      }));
      cli.result({ files, pushed, next }, () =>
        paragraphs(
          grid(files.map(({ path, written }) => [written ? green('wrote') : dim('kept'), path])),
          pushed ? describePush(pushed) : `${cli.storeName} has them already.`,
          lines(
            bold('Try these next. None needs a key.'),
            ...next.map(({ command, purpose }) => lines('', indent(lines(dim(`# ${purpose}`), cyan(command))))),
          ),
        ),
      );
    });

  addCommand(program, 'migrate', {
    summary: 'Set up a store, or upgrade it',
    examples: ['cuecard migrate --store postgres://localhost/app', 'cuecard migrate --sql postgres > cuecard.sql'],
  })
    .option('--sql [dialect]', 'Only print the statements: what the store lacks, or all of them for sqlite or postgres')
    .action(async ({ sql }) => {
      if (sql === undefined) {
        const { kind } = await cli.store({ missing: 'create', migrate: true });
        const outcome = kind === 'remote' ? 'is a server, which upgrades its own store' : 'is up to date';
        return cli.result({ store: cli.storeName, kind }, () => `${cli.storeName} ${outcome}.`);
      }
      if (sql !== true && sql !== 'sqlite' && sql !== 'postgres')
        throw new UsageError('--sql takes sqlite, postgres or nothing.');
      const script = await migrationSql(sql === true ? cli.url : sql);
      if (cli.json) cli.printJson({ sql: script });
      else await cli.write(script || '-- The store is up to date.\n');
    });
}

function nextSteps(dir: string, { agent, prompt, input }: typeof STARTER): [words: string[], purpose: string][] {
  return [
    [['resolve', agent], 'Which prompt the agent gets, and why'],
    [['render', '--agent', agent, input], 'What a model would be sent'],
    [
      ['run', '--agent', agent, input, '--model', 'simulated'],
      'Run it. With a key, name a real model, such as openai/gpt-5.6',
    ],
    [['runs'], 'What was recorded'],
    [['push', dir], `After you edit ${join(dir, 'grader.prompt')}, save it as a new version`],
    [['promote', prompt, 'latest'], 'Make that version live'],
  ];
}

/** A line that a POSIX shell takes as it is. An address with a secret in it is left for the reader to fill in. */
function commandLine(cli: Cli, words: string[]): string {
  const quote = (word: string): string => (/^[\w@:./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const isDefault = cli.url === (process.env.CUECARD_URL || 'cuecard.db');
  const hasSecret = /:\/\/[^/]*:[^/]*@|password/i.test(cli.url);
  const store = isDefault ? [] : ['--store', hasSecret ? '"$CUECARD_URL"' : quote(cli.url)];
  // npm runs a local install without putting it on the user's PATH.
  const program = process.env.npm_command === 'exec' ? 'npx cuecard' : 'cuecard';
  return [program, ...words.map(quote), ...store].join(' ');
}
