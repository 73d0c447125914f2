import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import {
  hashContent,
  keepPromptComments,
  keepYamlComments,
  MalformedPromptError,
  type PartialLookup,
  type PromptContent,
  type PromptVersion,
  pinPartials,
  printPromptFile,
  type StoredAgent,
} from '../prompt/index.js';
import { printAgentFile } from './agent-file.js';
import { PromptFilesError } from './problem.js';
import { type Scan, scanFiles } from './read.js';

/**
 * Writes one version of each prompt, and the agents, so that pushing the folder changes nothing. Whatever the folder
 * already defines is updated where it is, with its YAML comments, and left alone if it says the same. Nothing is deleted.
 * Gives the paths of all the files that hold them, changed or not.
 */
export async function writePromptFiles(
  dir: string,
  versions: readonly PromptVersion[],
  agents: readonly StoredAgent[] = [],
): Promise<string[]> {
  const present = await scanFiles([dir]);
  const files = [...(await planPrompts(dir, versions, present)), ...(await planAgents(dir, agents, present))];
  await mkdir(dir, { recursive: true });
  for (const { path, text } of files) {
    if (text === undefined) continue;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  }
  return files.map(({ path }) => path);
}

/** Without `text`, the file is already right. */
interface PlannedFile {
  path: string;
  text?: string;
}

async function planPrompts(dir: string, versions: readonly PromptVersion[], present: Scan): Promise<PlannedFile[]> {
  const below = (path: string): string => relative(dir, path).replaceAll(sep, '/');
  const pathFor = fileNamer(Array.from(present.prompts.values(), ({ path }) => below(path)));
  const byName = new Map(versions.map((version) => [version.name, version]));

  const files: PlannedFile[] = [];
  for (const version of byName.values()) {
    const { id: row, name, problem } = version;
    if (problem) throw new MalformedPromptError({ row, column: problem.column, reason: problem.message });
    const content = pushWouldKeepPins(version, (partial) => byName.get(partial))
      ? { ...version, partials: undefined }
      : version;
    const old = present.prompts.get(name);
    const path = old?.path ?? join(dir, pathFor(name));
    const isCurrent = old && hashContent(old.prompt) === hashContent(content);
    const withName = below(path) !== `${name}.prompt`;
    const text = isCurrent ? undefined : await printPromptFile(content, { withName });
    files.push({ path, text: old && text ? await keepPromptComments(await readFile(path, 'utf8'), text) : text });
  }
  return files;
}

/** Whether pushing the folder would pin the same text again. If not, the file has to carry its pins. */
function pushWouldKeepPins(version: PromptVersion, lookup: PartialLookup): boolean {
  if (!version.partials) return true;
  const pinsOf = ({ partials }: PromptContent): string => hashContent({ template: '', partials });
  try {
    return pinsOf(pinPartials(version, lookup, { name: version.name })) === pinsOf(version);
  } catch {
    return false;
  }
}

async function planAgents(dir: string, agents: readonly StoredAgent[], present: Scan): Promise<PlannedFile[]> {
  const contents = new Map<string, Map<string, StoredAgent>>();
  const put = (path: string, agent: StoredAgent): void => {
    contents.set(path, (contents.get(path) ?? new Map()).set(agent.id, agent));
  };
  for (const { path, agent } of present.agents.values()) put(path, agent);

  const changed = new Map<string, boolean>();
  for (const agent of agents) {
    const old = present.agents.get(agent.id);
    const path = old?.path ?? join(dir, 'agents.yaml');
    changed.set(path, changed.get(path) || !old || !isSameAgent(old.agent, agent));
    put(path, agent);
  }
  // Rewriting a file would drop whatever in it could not be read.
  const blocking = present.problems.filter(({ path = '' }) => changed.get(path));
  if (blocking.length > 0) throw new PromptFilesError(blocking);
  return Promise.all(
    Array.from(changed, async ([path, isChanged]) => {
      if (!isChanged) return { path };
      const text = await printAgentFile([...(contents.get(path)?.values() ?? [])]);
      return { path, text: existsSync(path) ? await keepYamlComments(await readFile(path, 'utf8'), text) : text };
    }),
  );
}

/** The files in which one of these agents is defined neither as it is now nor in any of its `earlier` forms. */
export async function editedAgentFiles(
  dir: string,
  agents: readonly StoredAgent[],
  earlier: (id: string) => Promise<StoredAgent[]>,
): Promise<string[]> {
  const present = (await scanFiles([dir])).agents;
  const paths = new Set<string>();
  for (const agent of agents) {
    const old = present.get(agent.id);
    if (!old || isSameAgent(old.agent, agent)) continue;
    if (!(await earlier(agent.id)).some((stored) => isSameAgent(old.agent, stored))) paths.add(old.path);
  }
  return [...paths];
}

/** The order of an agent's own fields does not count; the order within its schema does. */
function isSameAgent(a: StoredAgent, b: StoredAgent): boolean {
  const fields = Object.keys({ ...a, ...b }) as (keyof StoredAgent)[];
  return fields.every((field) => JSON.stringify(a[field]) === JSON.stringify(b[field]));
}

const MAX_PART_BYTES = 200;
const PORTABLE_PART = /^[\p{L}\p{N}_][\p{L}\p{N}\p{M} ._+,()=&#'-]*(?<![. ])$/u;
/** Windows devices, what a walk leaves out, and what could pass for one of our files. */
const RESERVED_PART = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|^node_modules$|\.(prompt|ya?ml)$/i;

/**
 * Hands out paths below a folder, with `/` between their parts. A name gets `NAME.prompt` if every file system would
 * give that back unchanged and nothing else has it. Any other gets a plain name that cannot leave the folder.
 */
function fileNamer(existing: Iterable<string>): (name: string) => string {
  // Many file systems ignore letter case, so each file and folder is claimed in lower case.
  const claimed = new Map<string, string>();
  const claim = (path: string): string => {
    for (const step of stepsTo(path)) claimed.set(step.toLowerCase(), step);
    return path;
  };
  for (const path of existing) claim(path);

  return (name) => {
    const path = `${name}.prompt`;
    const isFree =
      !claimed.has(path.toLowerCase()) &&
      stepsTo(path).every((step) => (claimed.get(step.toLowerCase()) ?? step) === step);
    if (isFree && isPortable(name)) return claim(path);
    const words = name.match(/[a-z\d]+/gi)?.join('-') ?? 'prompt';
    const digest = createHash('sha256').update(name).digest('hex').slice(0, 12);
    return claim(`${words.slice(0, 60)}~${digest}.prompt`);
  };
}

function isPortable(name: string): boolean {
  const fits = (part: string): boolean =>
    PORTABLE_PART.test(part) && !RESERVED_PART.test(part) && Buffer.byteLength(part) <= MAX_PART_BYTES;
  return name === name.normalize() && name.split('/').every(fits);
}

/** `a`, `a/b` and `a/b/c` for `a/b/c`. */
function stepsTo(path: string): string[] {
  return path.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/'));
}
