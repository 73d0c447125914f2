import {
  isSeeded,
  LATEST,
  labelledVersion,
  liveVersion,
  numberedVersion,
  PRODUCTION,
  type PromptEntry,
  versionAt,
} from '../../../catalog/index.js';
import { about, type CheckedDraft, type CheckedInput, type Output } from '../../../contract/index.js';
import { ConflictError, InputError } from '../../../core/index.js';
import {
  hashContent,
  type PartialLookup,
  type PromptContent,
  type PromptVersion,
  partialNames,
  pinPartials,
} from '../../../prompt/index.js';
import { appendLog } from '../catalog/change-log.js';
import { readEntries } from '../catalog/entries.js';
import { moveLabels } from '../catalog/labels.js';
import { importedNumber, nextNumber, readUsedNumbers } from '../catalog/version-numbers.js';
import { toRow } from '../catalog/version-rows.js';
import { type Author, authorOf } from '../db/author.js';
import { chunks, type Queries, selectAmong } from '../db/queries.js';
import { withoutNulls } from '../db/stored-json.js';
import { calledAtLatest } from '../runs/index.js';
import { beginCheck } from '../safety/index.js';

export async function savePrompt(
  tx: Queries,
  input: CheckedInput<'POST /prompts/save'>,
): Promise<Output<'POST /prompts/save'>> {
  const { prompt, expectedVersion, release: mayRelease, force } = input;
  const by = authorOf(input);
  const submission = toSubmission(prompt);
  const { name } = submission;

  const check = await beginCheck(tx, { names: [name] });
  const { entries } = check;
  expectVersion(expectedVersion, entries.get(name)?.versions.at(-1)?.version, `The newest of "${name}"`);
  const [{ entry, stored, created }] = (await saveVersions(tx, [submission], { entries, by, force })) as [Saved];
  if (mayRelease && entry.versions.length === 0) {
    const { version, hash } = stored;
    await moveLabels(tx, [{ entry, label: PRODUCTION, version, hash, action: 'promote' }], by);
    await check.finish({ force });
  } else if (created && (await calledAtLatest(tx, [name])).length > 0) {
    await check.finish({ force });
  }
  return { ...stored, created };
}

/** Refuses a change whose author was looking at another version than the one that `subject` now is. 0 means none. */
export function expectVersion(expected: number | undefined, actual: number | undefined, subject: string): void {
  if (expected === undefined || expected === (actual ?? 0)) return;
  const spell = (version?: number): string => (version ? `version ${version}` : 'none');
  throw new ConflictError(
    `${subject} is ${spell(actual)}, but ${spell(expected)} was expected: someone else came first. ` +
      'Look at their change, then try again.',
  );
}

/** A draft that has been checked, and whose partials are not yet pinned. */
export interface Submission {
  name: string;
  content: PromptContent;
  keepPartials: boolean;
  /** Only an imported version has the rest. */
  version?: number;
  labels?: string[];
  origin?: Partial<Pick<PromptVersion, 'createdAt' | 'createdBy' | 'note'>>;
}

function toSubmission({ name, keepPartials = false, ...content }: CheckedDraft): Submission {
  return { name, content, keepPartials };
}

/** A batch's prompts, then its imports. It refuses a batch that has anything twice. */
export function toSubmissions({ prompts, imports, agents }: CheckedInput<'POST /prompts/push'>['batch']): Submission[] {
  const imported = imports.map(({ prompt, version, labels, createdAt, ...origin }) => ({
    ...toSubmission(prompt),
    version,
    labels,
    origin: withoutNulls({ ...origin, createdAt: createdAt && new Date(createdAt).toISOString() }),
  }));
  const seen = new Set<string>();
  for (const key of [
    ...[...prompts.map(({ name }) => name), ...new Set(imported.map(({ name }) => name))].map((name) => `"${name}"`),
    ...imported.map(({ name, version }) => `${name}@${version}`),
    ...imported.flatMap(({ name, labels = [] }) => labels.map((label) => `the label ${name}@${label}`)),
    ...agents.map(({ id }) => `the agent "${id}"`),
  ]) {
    if (seen.has(key)) throw new InputError(`The batch has ${key} twice. Rename or remove one of them.`);
    seen.add(key);
  }
  return [...prompts.map(toSubmission), ...imported];
}

export interface Saved {
  submission: Submission;
  /** The prompt as it was before; a new one has no versions. */
  entry: PromptEntry;
  stored: PromptVersion;
  created: boolean;
}

export interface SaveContext {
  /** The submitted prompts that exist. */
  entries: ReadonlyMap<string, PromptEntry>;
  by: Author;
  force?: boolean;
  /** Whether the caller may release. One who may not cannot sign a version with another's name either. */
  release?: boolean;
  /** The label that is being pushed: its partials are pinned, and its versions need no copy. */
  label?: string;
}

/** Stores and logs each submission whose content is new. It moves no label. Call it inside `changeCatalog`. */
export async function saveVersions(tx: Queries, submissions: Submission[], context: SaveContext): Promise<Saved[]> {
  const { entries, by, force } = context;
  const newNames = submissions.map(({ name }) => name).filter((name) => !entries.has(name));
  if (!force) await refuseRowIds(tx, newNames);
  const pin = await preparePinning(tx, submissions, context);
  const usedBy = await readUsedNumbers(
    tx,
    submissions.map(({ name }) => name),
  );

  // A hash covers a partial's text but not its number. So hashes settle every number, and the numbers then go in the pins.
  const planned = submissions.map((submission) => {
    const { name } = submission;
    const entry = entries.get(name) ?? { name, versions: [], labels: {} };
    const hash = hashContent(pin(submission));
    const same = findSame(entry, { ...submission, hash, label: context.label });
    if (!same && !force) refuseSeeded(entry);
    const version =
      same?.version ??
      (submission.version === undefined
        ? nextNumber(entry, usedBy(name))
        : importedNumber(name, submission.version, usedBy(name)));
    return { submission, entry, hash, same, version };
  });
  const numbers = new Map(planned.map(({ submission, version }) => [submission, version]));

  const signature = { createdAt: new Date().toISOString(), createdBy: by.actor, ...(by.note && { note: by.note }) };
  const saved = planned.map(({ submission, entry, hash, same, version }): Saved => {
    if (same) return { submission, entry, stored: same, created: false };
    const { name } = submission;
    const origin = context.release ? submission.origin : withoutAuthor(submission.origin);
    const row = { name, version, hash, active: true, draft: true, ...signature, ...origin };
    const stored = { id: `${name}@${version}`, ...row, ...pin(submission, numbers) };
    return { submission, entry, stored, created: true };
  });

  const added = saved.filter(({ created }) => created);
  for (const chunk of chunks(added)) {
    await tx
      .insertInto('prompt_templates')
      .values(chunk.map(({ stored }) => toRow(stored)))
      .execute();
  }
  await appendLog(
    tx,
    added.map(({ entry, stored: { name, version } }) => ({
      action: 'save',
      name,
      version,
      forced: entry.versions.some(isSeeded),
    })),
    by,
  );
  return saved;
}

/**
 * The stored version that has a submission's content: the one that the pushed label gives or is trying out, the newest,
 * the newest active, or an import's own number. So a deploy of unchanged files supersedes no draft.
 */
function findSame(
  entry: PromptEntry,
  { version, hash, label }: { version?: number; hash: string; label?: string },
): PromptVersion | undefined {
  const isSame = (stored?: PromptVersion): boolean => stored?.hash === hash && !stored.problem;
  if (version === undefined) {
    const labelled = label === undefined ? undefined : versionAt(entry, label);
    const challengers = label === PRODUCTION ? (entry.rollout?.arms ?? []) : [];
    return [
      labelled?.active ? labelled : undefined,
      ...challengers.map((arm) => numberedVersion(entry, arm.version)),
      entry.versions.at(-1),
      labelledVersion(entry, LATEST),
    ].find(isSame);
  }
  const existing = numberedVersion(entry, version);
  if (!existing || isSame(existing)) return existing;
  throw new ConflictError(
    `${entry.name}@${version} exists with other content, and versions are immutable. ` +
      'Import it under another name, or into another store.',
    { code: 'version_exists' },
  );
}

/** The author that an import names becomes a remark in its note. */
function withoutAuthor({ createdBy, ...origin }: Submission['origin'] = {}): Submission['origin'] {
  if (!createdBy) return origin;
  return { ...origin, note: `${origin.note ?? ''} (The imported file names ${createdBy} as its author.)`.trim() };
}

function refuseSeeded({ name, versions }: PromptEntry): void {
  if (!versions.some(isSeeded)) return;
  throw new ConflictError(
    `"${name}" was seeded by SQL, and the next migration that seeds it could collide with a version saved here. ` +
      'Add the version in a migration, save it under another name, or use force (--force).',
    { code: 'seeded_prompt' },
  );
}

/** Callers may name an unnamed row by its id. A new prompt of that name would take those calls, even as a draft. */
async function refuseRowIds(tx: Queries, names: readonly string[]): Promise<void> {
  const unnamed = tx
    .selectFrom('prompt_templates')
    .select('prompt_template_id as id')
    .where('cuecard_unnamed', 'is not', null);
  const [row] = await selectAmong(unnamed, 'prompt_template_id', names);
  if (row) {
    throw new ConflictError(
      `"${row.id}" is the id of a row that SQL seeded, and a prompt of that name would take over its calls. ` +
        'Save it under another name, or use force (--force).',
      { code: 'seeded_prompt' },
    );
  }
}

/** Pins a submission's partials, given the numbers that the batch's own versions have been given so far. */
export type Pin = (submission: Submission, numbers?: ReadonlyMap<Submission, number>) => PromptContent;

/** A partial comes from the batch if it is there, and else is the stored version that `label` gives, or the live one. */
async function preparePinning(
  tx: Queries,
  submissions: readonly Submission[],
  { entries, label = PRODUCTION }: { entries: ReadonlyMap<string, PromptEntry>; label?: string },
): Promise<Pin> {
  const inBatch = leadingSubmissions(submissions);
  const stored = new Map<string, ReturnType<PartialLookup>>();
  let wanted = submissions.flatMap(({ content }) => partialNames(content));
  while (wanted.length > 0) {
    const names = wanted.filter((name) => !stored.has(name) && !inBatch.has(name));
    const found = await readEntries(tx, names);
    wanted = [...new Set(names)].flatMap((name) => {
      const entry = found.get(name);
      const version = entry && (versionAt(entry, label) ?? liveVersion(entry));
      stored.set(name, version?.active ? version : undefined);
      return version?.active ? about(`The partial "${name}"`, () => partialNames(version)) : [];
    });
  }

  return (submission, numbers) => {
    const { name, content, keepPartials, version } = submission;
    const lookup: PartialLookup = (partial) => {
      const leading = inBatch.get(partial);
      if (!leading) return stored.get(partial);
      return { name: partial, version: numbers?.get(leading) ?? 0, template: leading.content.template };
    };
    // A version that is imported again is compared as it was pinned the first time, whatever is live now.
    const entry = entries.get(name);
    const earlier = entry && !keepPartials ? numberedVersion(entry, version)?.partials : undefined;
    return about(`"${name}"`, () =>
      pinPartials(earlier ? { ...content, partials: earlier } : content, lookup, {
        name,
        keep: keepPartials || !!earlier,
      }),
    );
  };
}

/** For each name, the submission that stands for it: of imported versions, the `production` one or else the highest. */
export function leadingSubmissions(submissions: readonly Submission[]): Map<string, Submission> {
  const rank = ({ labels, version = 0 }: Submission): number => (labels?.includes(PRODUCTION) ? 2 ** 31 : version);
  return new Map(submissions.toSorted((a, b) => rank(a) - rank(b)).map((submission) => [submission.name, submission]));
}
