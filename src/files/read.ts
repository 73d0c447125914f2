import { resolve, sep } from 'node:path';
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
export const AGENT_FILE = /\.ya?ml$/i;
/** `agents.yaml`, `grader.agent.yaml`, or any file in a folder `agents`. */
const NAMED_FOR_AGENTS = /(^|[/.])agents?[/.]/i;
const EITHER = /\.(prompt|ya?ml)$/i;

export interface PromptFiles {
  prompts: (FilePrompt & { path: string })[];
  agents: StoredAgent[];
}

/** All that could be read, by name or id, and what was wrong with the rest. */
export interface Scan<Kept = PromptFile> {
  prompts: Map<string, Kept & { path: string }>;
  agents: Map<string, AgentInFile>;
  problems: Problem[];
}

type GivenFile = FoundFile & { isAlone: boolean };

/** The names that a store already has. */
export type StoredNames = Pick<ReadonlySet<string>, 'has'>;

/** Reads `.prompt` files and YAML agent definitions from files and folders. Throws one error with every problem. */
export async function readPromptFiles(paths: readonly string[], stored?: StoredNames): Promise<PromptFiles> {
  // A copy, since a slice of a file's text keeps all of it in memory.
  const keep = ({ prompt }: PromptFile): FilePrompt => structuredClone(prompt);
  const { prompts, agents, problems } = await scanKeeping(paths, { stored, keep });
  if (problems.length > 0) throw new PromptFilesError(problems);
  return {
    prompts: [...prompts.values()],
    agents: Array.from(agents.values(), ({ agent }) => agent),
  };
}

export function scanFiles(paths: readonly string[], stored?: StoredNames): Promise<Scan> {
  return scanKeeping(paths, { stored, keep: (file) => file });
}

interface ScanOptions<Kept> {
  stored?: StoredNames;
  /** What to keep of each prompt's file. The rest, its text included, is then freed as the scan goes on. */
  keep(file: PromptFile): Kept;
}

async function scanKeeping<Kept>(paths: readonly string[], options: ScanOptions<Kept>): Promise<Scan<Kept>> {
  const scan: Scan<Kept> = { prompts: new Map(), agents: new Map(), problems: [] };
  const files = new Map<string, GivenFile>();
  for (const path of paths) {
    try {
      const found = findFiles(path, EITHER);
      if (found.length === 0) throw new InputError('The folder holds no .prompt or .yaml files.');
      for (const file of found) {
        // A file that is given both alone and within a folder is read once, with the name that the folder gives it.
        const key = resolve(file.path);
        const known = files.get(key);
        if (!known || known.isAlone || file.relative.length > known.relative.length)
          files.set(key, { ...file, isAlone: file.path === path });
      }
    } catch (error) {
      scan.problems.push(problemAt(path, error));
    }
  }
  for (const file of files.values()) {
    await addFile(scan, file, options).catch((error) => scan.problems.push(problemAt(file.path, error)));
  }
  if (paths[0] && scan.prompts.size + scan.agents.size + scan.problems.length === 0) {
    scan.problems.push(problemAt(paths[0], new InputError('There is no prompt or agent here.')));
  }
  return scan;
}

/**
 * A file's name is its path below the folder that was given. A file given alone has no such folder, so it takes the
 * longest ending of its path that is already stored, as `support/grader` is once its folder has been pushed.
 */
function nameFor({ path, relative, isAlone }: GivenFile, stored: StoredNames | undefined): string {
  // macOS may hand back the accents in a file's name as separate characters.
  const nameOf = (ending: string): string => ending.replace(PROMPT_FILE, '').normalize();
  const parts = isAlone ? resolve(path).split(sep) : [];
  const endings = parts.map((_, from) => nameOf(parts.slice(from).join('/')));
  return endings.find((name) => stored?.has(name)) ?? nameOf(relative);
}

async function addFile<Kept>(
  { prompts, agents, problems }: Scan<Kept>,
  given: GivenFile,
  { stored, keep }: ScanOptions<Kept>,
): Promise<void> {
  const { path, relative, isAlone } = given;
  const duplicate = (what: string, first: string, place: Place): void => {
    const message = `${what} is also defined in ${first}. Rename or remove one of them.`;
    problems.push({ severity: 'error', rule: 'duplicate', message, ...place });
  };

  if (PROMPT_FILE.test(path)) {
    const file = await inspectPromptFile(readTextFile(path), { name: nameFor(given, stored), path });
    const { name } = file.prompt;
    const first = prompts.get(name);
    for (const error of file.errors) problems.push({ ...problemOf(error), prompt: name });
    if (first) duplicate(`The prompt "${name}"`, first.path, { path, prompt: name, ...file.locate(['name']) });
    else prompts.set(name, { path, ...keep(file) });
  } else if (AGENT_FILE.test(path)) {
    const file = await parseAgentFile(readTextFile(path), path);
    if (file.isForeign && !isAlone && !NAMED_FOR_AGENTS.test(relative)) return;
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
