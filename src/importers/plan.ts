import { liveVersion, numberedVersion, PRODUCTION, type PromptEntry } from '../catalog/index.js';
import { ConflictError, InputError, NotFoundError } from '../core/index.js';
import { groupBy } from '../data/index.js';
import {
  checkLabel,
  checkName,
  compilePrompt,
  hashContent,
  type PartialLookup,
  type PromptContent,
  type PromptVersion,
  pinPartials,
  toPromptContent,
} from '../prompt/index.js';
import type { FoundPrompt, ImportCollector } from './source.js';
import { renamedFrom, validLabel, validName, withoutSecrets } from './values.js';

/** A version that has been checked. Its number is its source's, or that of the stored version that says the same. */
export interface PlannedVersion extends Omit<FoundPrompt, 'prompt'> {
  name: string;
  content: PromptContent;
  keepPartials: boolean;
}

type Entries = ReadonlyMap<string, PromptEntry>;

/** Checks what the readers found against each other and the store. A prompt with any fault is left out whole. */
export async function planImport(collector: ImportCollector, entries: Entries): Promise<PlannedVersion[][]> {
  const checked: PlannedVersion[] = [];
  for (const found of collector.found) {
    const { path, prompt, version } = found;
    await collector.attempt({ path, name: prompt.name, version }, () => checked.push(check(found)));
  }
  const prompts = groupBy(checked, ({ name }) => name);
  for (const { name } of collector.failures) if (name !== undefined) prompts.delete(validName(name));

  const renamed = groupBy(collector.found, ({ prompt }) => validName(prompt.name));
  const lookup: PartialLookup = (name) => {
    const version = prompts.get(name)?.at(-1);
    if (version) return { name, version: version.version ?? 0, template: version.content.template };
    const entry = entries.get(name);
    return entry && liveVersion(entry);
  };

  // Leaving out a partial can fail a prompt that has passed already.
  const planned = new Map<string, PlannedVersion[]>();
  for (let size = -1; size !== prompts.size; ) {
    size = prompts.size;
    planned.clear();
    for (const [name, versions] of prompts) {
      const ready = await collector.attempt({ path: versions[0].path, name }, () => {
        refuseNameClash(renamed.get(name) ?? []);
        return merge(versions).map((version) => reconcile(version, entries.get(name), lookup));
      });
      if (ready) planned.set(name, ready);
      else prompts.delete(name);
    }
  }
  return [...planned.values()];
}

function check({ prompt, ...found }: FoundPrompt): PlannedVersion {
  const notes = [...found.notes];
  const name = checkName(validName(prompt.name));
  if (name !== prompt.name) notes.push(renamedFrom(prompt.name));
  const labels = found.labels
    ?.filter((label) => label !== 'latest')
    .map((given) => {
      const label = checkLabel(validLabel(given));
      if (label !== given) notes.push(`The label "${given}" is now "${label}", since it would be read as a version.`);
      return label;
    });
  if (found.version === undefined && labels?.some((label) => label !== PRODUCTION)) {
    notes.push('Its labels are left out, since it has no version number.');
  }
  if (found.createdAt && Number.isNaN(Date.parse(found.createdAt))) throw new InputError('"createdAt" is not a time.');
  const metadata = withoutSecrets(prompt.metadata ?? {}, notes);
  const content = toPromptContent({ ...prompt, metadata });
  return { ...found, name, content, keepPartials: prompt.keepPartials === true, labels, notes: [...new Set(notes)] };
}

/** Prompts that had different names must not become one. */
function refuseNameClash([first, ...others]: FoundPrompt[]): void {
  const other = others.find(({ prompt }) => prompt.name !== first?.prompt.name);
  if (other) throw new InputError(`"${first?.prompt.name}" and "${other.prompt.name}" would get one name. Rename one.`);
}

/** One prompt's versions in order. Overlapping exports may hold a version twice. */
function merge(found: PlannedVersion[]): PlannedVersion[] {
  const versions = [...groupBy(found, ({ version }) => String(version)).values()].map(([first, ...repeats]) => {
    const other =
      repeats.find(({ content }) => comparableHash(content) !== comparableHash(first.content)) ??
      found.find(({ version }) => first.version === undefined && version !== undefined);
    if (other) throw new InputError(`It is also in ${other.path}, with other content. Rename or remove one of them.`);
    const labels = [first, ...repeats].flatMap((version) => version.labels ?? []);
    return { ...first, labels: first.labels && [...new Set(labels)] };
  });
  const labels = versions.flatMap((version) => version.labels ?? []);
  for (const [label, uses] of groupBy(labels, String)) {
    if (uses.length > 1) throw new InputError(`The label "${label}" is on two versions. Import one export at a time.`);
  }
  return versions.sort((a, b) => (a.version ?? 0) - (b.version ?? 0));
}

/** Pins the partials, and finds the stored version that an earlier import made of this one. */
function reconcile(planned: PlannedVersion, entry: PromptEntry | undefined, lookup: PartialLookup): PlannedVersion {
  const { name, version, keepPartials } = planned;
  const content = pinPartials(planned.content, lookup, { name, keep: keepPartials });
  compilePrompt(content);
  if (!entry) return { ...planned, content };

  if (version === undefined) {
    const same = entry.versions.findLast(
      (stored) => !stored.problem && stored.hash === hashAsOf(stored, planned, lookup),
    );
    return same ? { ...asStored(planned, same), version: same.version, labels: [] } : { ...planned, content };
  }
  const stored = numberedVersion(entry, version);
  if (!stored) return { ...planned, content };
  if (!stored.problem && comparableHash(stored) === comparableHash(content)) return asStored(planned, stored);
  throw new ConflictError(
    `The store has ${name}@${version} with other content, and never overwrites. Rename it, or use another store.`,
  );
}

/** The hash that importing would have given, had the store's own partials been those that `stored` pins. */
function hashAsOf(
  stored: PromptVersion,
  { name, content, keepPartials }: PlannedVersion,
  lookup: PartialLookup,
): string {
  const pins = Object.values(stored.partials ?? {});
  const asThen: PartialLookup = (partial) => {
    const now = lookup(partial);
    return now && 'hash' in now ? (pins.find((pin) => pin.name === partial) ?? now) : now;
  };
  try {
    return hashContent(pinPartials(content, asThen, { name, keep: keepPartials }));
  } catch (error) {
    if (error instanceof NotFoundError) return '';
    throw error;
  }
}

function asStored(planned: PlannedVersion, stored: PromptVersion): PlannedVersion {
  return { ...planned, content: toPromptContent(stored), keepPartials: true };
}

/** In its source a numbered version stays the same version when its tags change, or a label that it includes moves. */
function comparableHash(content: PromptContent): string {
  return hashContent({ ...content, partials: undefined, metadata: { ...content.metadata, tags: [] } });
}
