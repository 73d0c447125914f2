import { PRODUCTION } from '../../../catalog/index.js';
import { ConflictError } from '../../../core/index.js';
import { authorOf, checkInteger, checkKeys, optionalFlag } from '../../arguments.js';
import type { PromptStore } from '../../prompt-store.js';
import type { Database } from '../database.js';
import { readEntries } from '../entries.js';
import { moveLabels } from '../labels.js';
import { checkDraft } from './batch.js';
import { type Saved, saveVersions } from './versions.js';

export function saving(db: Database): Pick<PromptStore, 'save'> {
  return {
    async save(draft, options = {}) {
      checkKeys(options, 'The options', ['actor', 'note', 'force', 'expectedVersion', 'release']);
      const by = authorOf(options);
      const force = optionalFlag(options.force, 'force');
      const mayRelease = optionalFlag(options.release, 'release') ?? true;
      const submission = checkDraft(draft);
      const { name } = submission;

      return db.changeCatalog(async (tx) => {
        const entries = await readEntries(tx, [name]);
        expectVersion(options.expectedVersion, entries.get(name)?.versions.at(-1)?.version, `The newest of "${name}"`);
        const [{ entry, stored, created }] = (await saveVersions(tx, [submission], { entries, by, force })) as [Saved];
        if (mayRelease && entry.versions.length === 0) {
          await moveLabels(tx, [{ entry, label: PRODUCTION, version: stored.version, action: 'promote' }], by);
        }
        return { ...stored, created };
      });
    },
  };
}

/** Refuses a change whose author was looking at another version than the one that `subject` now is. 0 means none. */
export function expectVersion(expected: number | undefined, actual: number | undefined, subject: string): void {
  if (expected == null || checkInteger(expected, 'expectedVersion', 0) === (actual ?? 0)) return;
  const spell = (version?: number): string => (version ? `version ${version}` : 'none');
  throw new ConflictError(
    `${subject} is ${spell(actual)}, but ${spell(expected)} was expected: someone else came first. ` +
      'Look at their change, then try again.',
  );
}
