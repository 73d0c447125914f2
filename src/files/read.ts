import { resolve } from 'node:path';
import { CuecardError, InputError } from '../core/index.js';
import {
  type FilePrompt,
  inspectPromptFile,
  type PromptFile,
  PromptFileError,
  type StoredAgent,
} from '../prompt/index.js';
import { type AgentInFile, parseAgentFile } from './agent-file.js';
import { type Place, type Problem, PromptFilesError, problemOf } from './problem.js';
import { type FoundFile, findFiles, readTextFile } from './walk.js';

const PROMPT_FILE = /\.prompt$/i;
const AGENT_FILE = /\.ya?ml$/i;
const EITHER = /\.(prompt|ya?ml)$/i;

export interface PromptFiles {
  prompts: (FilePrompt & { path: string })[];
  agents: StoredAgent[];
}

/** All that could be read, by name or id, and what was wrong with the rest. */
export interface Scan {
  prompts: Map<string, PromptFile & { path: string }>;
  agents: Map<string, AgentInFile>;
  problems: Problem[];
}

/** Reads `.prompt` files and YAML agent definitions from files and folders. Throws one error with every problem. */
export async function readPromptFiles(paths: readonly string[]): Promise<PromptFiles> {
  const { prompts, agents, problems } = await scanFiles(paths);
  if (problems.length > 0) throw new PromptFilesError(problems);
  return {
    prompts: Array.from(prompts.values(), ({ prompt, path }) => ({ ...prompt, path })),
    agents: Array.from(agents.values(), ({ agent }) => agent),
  };
}

export async function scanFiles(paths: readonly string[]): Promise<Scan> {
  const scan: Scan = { prompts: new Map(), agents: new Map(), problems: [] };
  const files = new Map<string, FoundFile>();
  for (const path of paths) {
    try {
      const found = findFiles(path, EITHER);
      if (found.length === 0) throw new InputError('The folder holds no .prompt or .yaml files.');
      for (const file of found) {
        // A file that is given both alone and within a folder is read once, with the name that the folder gives it.
        const key = resolve(file.path);
        if (file.relative.length > (files.get(key)?.relative.length ?? 0)) files.set(key, file);
      }
    } catch (error) {
      scan.problems.push(problemAt(path, error));
    }
  }
  for (const file of files.values()) {
    await addFile(scan, file).catch((error) => scan.problems.push(problemAt(file.path, error)));
  }
  return scan;
}

async function addFile({ prompts, agents, problems }: Scan, { path, relative }: FoundFile): Promise<void> {
  const duplicate = (what: string, first: string, place: Place): void => {
    const message = `${what} is also defined in ${first}. Rename or remove one of them.`;
    problems.push({ severity: 'error', rule: 'duplicate', message, ...place });
  };

  if (PROMPT_FILE.test(path)) {
    // macOS may hand back the accents in a file's name as separate characters.
    const fromPath = relative.replace(PROMPT_FILE, '').normalize();
    const file = await inspectPromptFile(readTextFile(path), { name: fromPath, path });
    const { name } = file.prompt;
    const first = prompts.get(name);
    for (const error of file.errors) problems.push({ ...problemOf(error), prompt: name });
    if (first) duplicate(`The prompt "${name}"`, first.path, { path, prompt: name, ...file.locate(['name']) });
    else prompts.set(name, { ...file, path });
  } else if (AGENT_FILE.test(path)) {
    const file = await parseAgentFile(readTextFile(path), path);
    for (const error of file.errors) problems.push(problemOf(error));
    for (const found of file.agents) {
      const first = agents.get(found.agent.id);
      if (first) duplicate(`The agent "${found.agent.id}"`, first.path, found.place());
      else agents.set(found.agent.id, found);
    }
  } else {
    throw new InputError(
      'This is neither a .prompt file nor a .yaml file of agents. `cuecard import` reads other formats.',
    );
  }
}

function problemAt(path: string, error: unknown): Problem {
  if (error instanceof PromptFileError) return problemOf(error);
  const { syscall, code, message } = error as NodeJS.ErrnoException;
  if (!syscall && !(error instanceof CuecardError)) throw error;
  const reason = code === 'ENOENT' ? 'There is no such file or folder.' : message;
  return { severity: 'error', rule: 'invalid', message: reason, path };
}
