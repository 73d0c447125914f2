import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Catalog, CatalogChanges } from '../../catalog/index.js';

/** The last catalog that a server gave, on disk. Only its owner can read it, and it is replaced in one step. */
export interface CatalogCache {
  /** Nothing if there is none, or it is damaged. */
  read(): Promise<CatalogChanges | undefined>;
  /** Writes in the background. Of several that wait, only the latest is written. */
  keep(catalog: Catalog): void;
  /** For a key that the server has refused: it must not go on working whenever the server is down. */
  discard(): Promise<void>;
  settled(): Promise<void>;
}

export function openCatalogCache(directory: string, onError: (error: unknown) => void): CatalogCache {
  const path = join(directory, 'catalog.json');
  let next: Catalog | undefined;
  let writing = Promise.resolve();

  async function writeNext(): Promise<void> {
    if (!next) return;
    const text = JSON.stringify(wholeCatalog(next));
    next = undefined;
    const draft = `${path}.${randomUUID()}`;
    await mkdir(directory, { recursive: true, mode: 0o700 });
    try {
      await writeFile(draft, text, { mode: 0o600, flush: true });
      await rename(draft, path);
    } finally {
      await rm(draft, { force: true });
    }
  }

  return {
    read: () =>
      readFile(path, 'utf8')
        .then(JSON.parse)
        .then((kept) => (kept.complete ? kept : undefined))
        .catch(() => undefined),
    keep(catalog) {
      next = catalog;
      // After a turn of the event loop, so that callers see a change before it is written out.
      writing = writing.then(() => new Promise(setImmediate).then(writeNext).catch(onError));
    },
    discard() {
      next = undefined;
      writing = writing.then(() => rm(path, { force: true }).catch(onError));
      return writing;
    },
    settled: () => writing,
  };
}

export function wholeCatalog({ revision = 0, stamp, prompts, agents, agentLabels, label }: Catalog): CatalogChanges {
  return {
    revision,
    stamp,
    complete: true,
    prompts: [...prompts.values()],
    agents: [...agents.values()],
    removedAgents: [],
    agentLabels: [...agentLabels.values()],
    environment: label,
  };
}
