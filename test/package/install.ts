import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import manifest from '../../package.json' with { type: 'json' };

export const CHECKOUT = dirname(fileURLToPath(new URL('../../package.json', import.meta.url)));
export const THIS_NODE = dirname(process.execPath);

/** A folder, and the bin folder of the Node to use in it. */
export interface Place {
  cwd: string;
  node: string;
}

/** Nothing of the tester's: no key, no setting, and none of the checkout's tools. */
export function bareEnvironment({ cwd, node }: Place): NodeJS.ProcessEnv {
  const path = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'));
  return { PATH: [node, ...path].join(delimiter), CUECARD_CACHE_DIR: join(cwd, 'cache') };
}

/** Runs a command line, split at its spaces. A failure's message holds all that it printed. */
export async function run(place: Place, line: string | string[], env: NodeJS.ProcessEnv = {}) {
  const [command, ...args] = typeof line === 'string' ? line.split(' ') : line;
  const options = { cwd: place.cwd, env: { ...env, ...bareEnvironment(place) }, maxBuffer: 2 ** 26 };
  return promisify(execFile)(command, args, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
}

/** npm keeps the tester's settings, for its registry and cache. */
export function npm(place: Place, ...args: string[]) {
  return run(place, ['npm', ...args, '--no-audit', '--no-fund'], {
    ...process.env,
    // Where SQLite must be compiled, that takes a fraction of the time unoptimised, and needs this Node's headers.
    CFLAGS: '-O0',
    CXXFLAGS: '-O0',
    ...(place.node !== THIS_NODE && { npm_config_nodedir: dirname(place.node) }),
  });
}

/** Commits the working tree to a repository of its own and packs that, so that the checkout's `dist` is left alone. */
export async function publish(scratch: string): Promise<{ tarball: string; 'git URL': string }> {
  const copy = { cwd: join(scratch, 'repository'), node: THIS_NODE };
  const { stdout } = await run({ ...copy, cwd: CHECKOUT }, 'git ls-files -z --cached --others --exclude-standard');
  for (const file of stdout.split('\0').filter((name) => name && existsSync(join(CHECKOUT, name)))) {
    cpSync(join(CHECKOUT, file), join(copy.cwd, file));
  }
  await run(copy, 'git init -q');
  await run(copy, 'git add -A');
  await run(copy, 'git -c user.name=test -c user.email=test@example.invalid commit -q -m Snapshot');
  symlinkSync(join(CHECKOUT, 'node_modules'), join(copy.cwd, 'node_modules'));
  await npm(copy, 'pack', '--pack-destination', scratch);
  return { tarball: join(scratch, `cuecard-${manifest.version}.tgz`), 'git URL': `git+file://${copy.cwd}` };
}

/** Makes a user's project: the package, a compiler with Node's types, and a few programs. Gives npm's warnings. */
export async function install(place: Place, source: string): Promise<string> {
  mkdirSync(place.cwd);
  writeFileSync(
    join(place.cwd, 'package.json'),
    JSON.stringify({ type: 'module', allowScripts: manifest.allowScripts }),
  );
  const tools = ['typescript', '@types/node'].map((name) => `${name}@${manifest.devDependencies[name]}`);
  const { stderr } = await npm(place, 'install', source, ...tools);
  cpSync(join(import.meta.dirname, 'consumer'), place.cwd, { recursive: true });
  cpSync(join(CHECKOUT, 'examples'), join(place.cwd, 'examples'), { recursive: true });
  return stderr;
}
