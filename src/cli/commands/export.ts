import { realpathSync, statSync } from 'node:fs';
import type { Cli } from '../cli.js';
import { UsageError } from '../usage-error.js';
import { writeWhole } from '../write-file.js';

export async function exportStore(
  cli: Cli,
  file: string | undefined,
  { out = file, runs }: { out?: string; runs?: boolean },
): Promise<void> {
  if (file !== undefined && out !== file) throw new UsageError('Give the file once.');
  const store = await cli.store();
  const archive = store.archive.export({ runs });
  if (out === undefined || out === '-') {
    for await (const piece of archive) if (!(await cli.write(piece))) break;
  } else {
    const exists = statSync(out, { throwIfNoEntry: false }) !== undefined;
    if (exists && store.kind === 'sqlite' && cli.url !== ':memory:' && realpathSync(out) === realpathSync(cli.url)) {
      throw new UsageError(`${out} is the store itself. Export to another file.`);
    }
    await writeWhole(out, archive);
    cli.result({ file: out, runs: runs === true }, () => `Exported ${cli.storeName} to ${out}.`);
  }
  if (!runs && (await store.catalog.changes()).prompts.some(({ rollout }) => rollout)) {
    cli.warn('A rollout is running. Without --runs, a restored copy of it gathers its evidence afresh.');
  }
}
