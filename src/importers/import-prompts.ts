import { PRODUCTION } from '../catalog/index.js';
import { checkOptions, InputError } from '../core/index.js';
import { groupBy } from '../data/index.js';
import { compilePrompt } from '../prompt/index.js';
import type { PushBatch, PushOptions, PushResult, Store } from '../store/index.js';
import { type PlannedVersion, planImport } from './plan.js';
import { readSources } from './read-sources.js';
import { ImportCollector, ImportError, type ImportedPrompt, type ImportReport, type SourceFile } from './source.js';
import { sourcesInMemory, sourcesOnDisk } from './source-files.js';

/** Options of `cuecard.import`. */
export interface ImportOptions extends Pick<PushOptions, 'dryRun' | 'release' | 'force' | 'actor' | 'note'> {
  /** Import the prompts that can be, and report the others. */
  keepGoing?: boolean;
}

/** Keeps what is imported apart from every folder that `push --prune` looks after. */
const SOURCE = 'cuecard import';

/** Imports other tools' prompts from paths, or from files' contents, in one transaction. */
export async function importPrompts(
  store: Pick<Store, 'catalog' | 'prompts'>,
  files: readonly string[] | readonly SourceFile[],
  options: ImportOptions = {},
): Promise<ImportReport> {
  checkOptions(options, 'an import', ['keepGoing', 'dryRun', 'release', 'force', 'actor', 'note']);
  if (!Array.isArray(files) || files.length === 0) throw new InputError('Give a list of files or folders to import.');
  const { keepGoing, ...pushOptions } = options;
  const collector = new ImportCollector();
  const sources = files.every((file) => typeof file === 'string')
    ? await sourcesOnDisk(files, collector)
    : sourcesInMemory(files);
  await readSources(sources, collector);
  if (collector.found.length + collector.failures.length === 0) {
    throw new ImportError(collector.skipped.map(({ path, reason }) => ({ path, message: reason })));
  }

  const entries = new Map((await store.catalog.changes()).prompts.map((entry) => [entry.name, entry]));
  const accepted: PlannedVersion[][] = [];
  for (const versions of await planImport(collector, entries)) {
    const [{ name, path }] = versions as [PlannedVersion];
    // With `keepGoing`, each existing prompt gets a dry run of its own, so that one refusal does not fail the batch.
    const ask = (): Promise<PushResult> =>
      store.prompts.push(toBatch(versions.map((version) => ({ ...version, keepPartials: true }))), {
        ...pushOptions,
        dryRun: true,
      });
    if (!keepGoing || !entries.has(name) || (await collector.attempt({ path, name }, ask))) accepted.push(versions);
  }
  const { failures, skipped } = collector;
  if (failures.length > 0 && !keepGoing) throw new ImportError(failures);

  // `push` lists the unnumbered versions first in its result.
  const planned = accepted.flat().sort((a, b) => Number(a.version !== undefined) - Number(b.version !== undefined));
  const pushed = await store.prompts.push(toBatch(planned), { ...pushOptions, source: SOURCE });
  const prompts = describe(planned, pushed).sort((a, b) => (a.name === b.name ? 0 : a.name < b.name ? -1 : 1));
  for (const [name, versions] of groupBy(prompts, ({ name }) => name)) {
    const newest = versions.findLast(({ created }) => created);
    if (!newest || versions.some(({ labels }) => labels.includes(PRODUCTION))) continue;
    newest.notes.push(
      entries.has(name)
        ? 'The store had a prompt of this name already. This version of it is not live until it is promoted.'
        : 'No version is labelled production, so none is live until one is promoted.',
    );
  }
  return { dryRun: pushed.dryRun, release: pushed.release, prompts, failures, skipped };
}

function toBatch(planned: readonly PlannedVersion[]): PushBatch {
  const draftOf = ({ name, content, keepPartials }: PlannedVersion) => ({ ...content, name, keepPartials });
  return {
    prompts: planned.filter(({ version }) => version === undefined).map(draftOf),
    imports: planned.flatMap((item) => {
      const { version, labels, createdAt, createdBy, note } = item;
      return version === undefined ? [] : { prompt: draftOf(item), version, labels, createdAt, createdBy, note };
    }),
  };
}

function describe(planned: readonly PlannedVersion[], pushed: PushResult): ImportedPrompt[] {
  const moves = groupBy(pushed.labels, ({ name, version }) => `${name}@${version}`);
  return pushed.prompts.map(({ name, version, created }, index) => {
    const { content, notes, path, format } = planned[index] as PlannedVersion;
    const labels = moves.get(`${name}@${version}`)?.map(({ label }) => label) ?? [];
    const variables = [...compilePrompt(content).template.variables];
    return { name, version, created, labels, variables, notes, path, format };
  });
}
