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
import { renamedFrom, storableLabel, storableName } from './names.js';
import { withoutSecrets } from './secrets.js';
import type { Findings, Found } from './source.js';

/** A version that has been checked. Its number is its source's, or that of the stored version that says the same. */
export interface Planned extends Omit<Found, 'prompt'> {
  name: string;
  content: PromptContent;
  keepPartials: boolean;
}

type Entries = ReadonlyMap<string, PromptEntry>;

/** Checks what the readers found against each other and the store. A prompt with any fault is left out whole. */
export async function planImport(findings: Findings, entries: Entries): Promise<Planned[][]> {
  const checked: Planned[] = [];
  for (const found of findings.found) {
    const { path, prompt, version } = found;
    await findings.attempt({ path, name: prompt.name, version }, () => checked.push(check(found)));
  }
  const prompts = groupBy(checked, ({ name }) => name);
  for (const { name } of findings.failures) if (name !== undefined) prompts.delete(storableName(name));

  const renamed = groupBy(findings.found, ({ prompt }) => storableName(prompt.name));
  const lookup: PartialLookup = (name) => {
    const version = prompts.get(name)?.at(-1);
    if (version) return { name, version: version.version ?? 0, template: version.content.template };
    const entry = entries.get(name);
    return entry && liveVersion(entry);
  };

  // Leaving out a partial can fail a prompt that has passed already.
  const planned = new Map<string, Planned[]>();
  for (let size = -1; size !== prompts.size; ) {
    size = prompts.size;
    planned.clear();
    for (const [name, versions] of prompts) {
      const ready = await findings.attempt({ path: versions[0].path, name }, () => {
        refuseRivals(renamed.get(name) ?? []);
        return merge(versions).map((version) => reconcile(version, entries.get(name), lookup));
      });
      if (ready) planned.set(name, ready);
      else prompts.delete(name);
    }
  }
  return [...planned.values()];
}

function check({ prompt, ...found }: Found): Planned {
  const notes = [...found.notes];
  const name = checkName(storableName(prompt.name));
  if (name !== prompt.name) notes.push(renamedFrom(prompt.name));
  const labels = found.labels
    ?.filter((label) => label !== 'latest')
    .map((given) => {
      const label = checkLabel(storableLabel(given));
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
function refuseRivals([first, ...others]: Found[]): void {
  const rival = others.find(({ prompt }) => prompt.name !== first?.prompt.name);
  if (rival) throw new InputError(`"${first?.prompt.name}" and "${rival.prompt.name}" would get one name. Rename one.`);
}

/** One prompt's versions in order. Overlapping exports may hold a version twice. */
function merge(found: Planned[]): Planned[] {
  const versions = [...groupBy(found, ({ version }) => String(version)).values()].map(([first, ...repeats]) => {
    const rival =
      repeats.find(({ content }) => outline(content) !== outline(first.content)) ??
      found.find(({ version }) => first.version === undefined && version !== undefined);
    if (rival) throw new InputError(`It is also in ${rival.path}, with other content. Rename or remove one of them.`);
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
function reconcile(planned: Planned, entry: PromptEntry | undefined, lookup: PartialLookup): Planned {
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
  if (!stored.problem && outline(stored) === outline(content)) return asStored(planned, stored);
  throw new ConflictError(
    `The store has ${name}@${version} with other content, and never overwrites. Rename it, or use another store.`,
  );
}

/** The hash that importing would have given, had the store's own partials been those that `stored` pins. */
function hashAsOf(stored: PromptVersion, { name, content, keepPartials }: Planned, lookup: PartialLookup): string {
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

function asStored(planned: Planned, stored: PromptVersion): Planned {
  return { ...planned, content: toPromptContent(stored), keepPartials: true };
}

/** In its source a numbered version stays the same version when its tags change, or a label that it includes moves. */
function outline(content: PromptContent): string {
  return hashContent({ ...content, partials: undefined, metadata: { ...content.metadata, tags: [] } });
}
