import { existsSync, readdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { StoredAgent } from '../prompt/index.js';
import { PromptFilesError } from './problem.js';
import { AGENT_FILE, scanFiles } from './read.js';
import { findFiles } from './walk.js';

/**
 * The definition that a push would store with this prompt file: the nearest in its folder or one above, or in an
 * `agents` folder there. The search stops at the working folder, or at the root of the repository.
 */
export async function findAgentFile(id: string, promptPath: string): Promise<StoredAgent | undefined> {
  for (let folder = dirname(resolve(promptPath)); ; folder = dirname(folder)) {
    const beside = readdirSync(folder).filter((name) => AGENT_FILE.test(name));
    const below = existsSync(join(folder, 'agents')) ? findFiles(join(folder, 'agents'), AGENT_FILE) : [];
    const paths = [...beside.map((name) => join(folder, name)), ...below.map(({ path }) => path)];
    const { agents, problems } = await scanFiles(paths.filter((path) => AGENT_FILE.test(path)));
    const found = agents.get(id);
    if (found) return found.agent;
    // Falling back to the stored agent would pass a pull request whose own is broken.
    const broken = problems.filter(({ path = '' }) => /(^|[\\/.])agents?[\\/.]/i.test(path.slice(folder.length)));
    if (broken.length > 0) throw new PromptFilesError(broken);
    if (folder === process.cwd() || folder === dirname(folder) || existsSync(join(folder, '.git'))) return undefined;
  }
}
