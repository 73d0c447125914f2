import { type Catalog, LATEST } from '../catalog/index.js';
import { NotFoundError } from '../core/index.js';
import type { Cuecard } from './cuecard.js';

/** The engine's catalog, once it holds the latest version of each of these prompts, or of all. */
export async function withLatestVersions(
  cuecard: Cuecard,
  names: Iterable<string> = cuecard.catalog.prompts.keys(),
): Promise<Catalog> {
  const lacking = [...names].filter((name) => cuecard.catalog.prompts.get(name)?.omitted?.latest);
  const loads = lacking.map((id) =>
    cuecard.resolve({ prompt: { id, version: LATEST } }).catch((error: unknown) => {
      // A retired prompt has no latest version.
      if (!(error instanceof NotFoundError)) throw error;
    }),
  );
  await Promise.all(loads);
  return cuecard.catalog;
}
