// Both ends of `POST /catalog/updates`, by which a server sends a client no version that the client has.
import type { Catalog, CatalogChanges, PromptEntry } from '../../catalog/index.js';
import type { CatalogFeed, CatalogReader, CheckedInput, Output } from '../../contract/index.js';
import type { PromptVersion } from '../../prompt/index.js';
import { digest } from '../../record/index.js';

type Request = CheckedInput<'POST /catalog/updates'>;
type Updates = Output<'POST /catalog/updates'>;

/** It changes with anything about a version. */
function fingerprint({ id, version, hash, active, draft, unnamed, createdAt, problem }: PromptVersion): string {
  return digest(JSON.stringify([id, version, hash, active, draft, unnamed, createdAt, problem])).slice(0, 16);
}

function fingerprintOfAll(versions: readonly PromptVersion[]): string {
  return digest(versions.map(fingerprint).join());
}

/** The server's end. Until the client says what it holds, a changed prompt's versions are only one fingerprint. */
export async function readUpdates(feed: CatalogFeed, { since, stamp, wants, held }: Request): Promise<Updates> {
  const byName = new Map(held?.map((prompt) => [prompt.name, prompt]));
  const changes = await feed.changes(since, stamp, { wants, holds: (name) => byName.get(name)?.versions ?? [] });
  if (changes.complete) return changes;
  const prompts = changes.prompts.map((entry) => {
    if (!held) return { ...entry, versions: fingerprintOfAll(entry.versions) };
    const known = new Set(byName.get(entry.name)?.fingerprints);
    return { ...entry, versions: entry.versions.map((it) => (known.has(fingerprint(it)) ? fingerprint(it) : it)) };
  });
  return { ...changes, prompts };
}

/** The client's end. It asks a second time only if a changed prompt's versions are not those in its `copy`. */
export async function fetchUpdates(
  send: (request: Request) => Promise<Updates>,
  { since, stamp, copy, reader }: Pick<Request, 'since' | 'stamp'> & { copy: Catalog; reader: CatalogReader },
): Promise<CatalogChanges> {
  const versionsOf = (name: string): readonly PromptVersion[] => copy.prompts.get(name)?.versions ?? [];
  const request = { since, stamp, wants: [...reader.wants] };
  let updates = await send(request);
  const isUnknown = ({ name, versions }: Updates['prompts'][number]): boolean =>
    typeof versions === 'string' && versions !== fingerprintOfAll(versionsOf(name));
  if (updates.prompts.some(isUnknown)) {
    const held = updates.prompts.map(({ name }) => {
      return { name, versions: [...reader.holds(name)], fingerprints: versionsOf(name).map(fingerprint) };
    });
    updates = await send({ ...request, held });
  }

  const prompts = updates.prompts.map(({ versions, ...entry }): PromptEntry => {
    if (typeof versions === 'string') return { ...entry, versions: versionsOf(entry.name) };
    const known = new Map(versionsOf(entry.name).map((version) => [fingerprint(version), version]));
    return { ...entry, versions: versions.flatMap((it) => (typeof it === 'string' ? (known.get(it) ?? []) : it)) };
  });
  return { ...updates, prompts };
}
