import { createHash } from 'node:crypto';
import type { Catalog, PromptEntry } from '../../catalog/index.js';
import { remember } from '../../data/index.js';

const known = new WeakMap<object, number>();

/**
 * A digest of what a catalog holds. Revisions alone cannot show that a server's store was restored or replaced, since
 * the new history uses the same numbers. It is a sum of its entries' digests, so only changed ones are hashed again.
 */
export function fingerprintOf(catalog: Catalog): number {
  return remember(known, catalog, () => {
    let sum = 0;
    for (const entry of catalog.prompts.values())
      sum = (sum + remember(known, entry, () => digest(outline(entry)))) % 2 ** 48;
    for (const agent of [...catalog.agents.values(), ...catalog.agentLabels.values()])
      sum = (sum + remember(known, agent, () => digest(agent))) % 2 ** 48;
    return sum;
  });
}

function outline({ name, versions, labels, rollout }: PromptEntry): unknown {
  const rows = versions.map(({ id, version, hash, active, draft }) => [id, version, hash, active, draft]);
  return [name, rows, Object.entries(labels).sort(), rollout];
}

function digest(value: unknown): number {
  return createHash('sha256').update(JSON.stringify(value)).digest().readUIntBE(0, 6);
}
