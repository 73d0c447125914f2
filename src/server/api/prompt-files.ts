import {
  type Catalog,
  labelledVersion,
  liveVersion,
  numberedVersion,
  type PromptEntry,
  resolveReference,
} from '../../catalog/index.js';
import type { Output } from '../../contract/index.js';
import { type Cuecard, withLatestVersions } from '../../engine/index.js';
import { declarePrompts, genericCallProblems, lintPrompts } from '../../files/index.js';
import { diffVersions, type PromptVersion, parseRef, printPromptFile, versionNumber } from '../../prompt/index.js';
import type { EngineContext, RouteHandlers } from './handler.js';

export const promptFileHandlers = {
  async 'GET /prompts/diff'(refs, { cuecard }) {
    const from = await findVersion(cuecard, refs.from);
    const to = await findVersion(cuecard, refs.to);
    return { from: identify(from), to: identify(to), changes: diffVersions(from, to) };
  },
  'GET /prompts/file': async ({ ref }, { cuecard }) => toFile(await findVersion(cuecard, ref)),
  async 'GET /prompts/pull'({ label, cursor = '', limit }, { cuecard }) {
    const rest = (await currentVersions(cuecard, label)).filter(({ name }) => name > cursor);
    const versions = rest.sort((a, b) => (a.name < b.name ? -1 : 1)).splice(0, limit);
    const next = rest.length > 0 ? (versions.at(-1)?.name ?? null) : null;
    return { items: await Promise.all(versions.map(toFile)), next };
  },
  async 'GET /prompts/types'({ label }, { cuecard }) {
    return { text: declarePrompts(await currentVersions(cuecard, label)) };
  },
  async 'POST /prompts/check'(_, { cuecard }) {
    const { prompts, agents, agentLabels } = await cuecard.store.catalog.changes();
    const problems = await lintPrompts({ entries: prompts, agents, agentLabels });
    return { problems: [...problems, ...(await genericCallProblems(cuecard))] };
  },
  'POST /prompts/pin': ({ prompt }, { cuecard }) => ({ partials: cuecard.prompts.draft(prompt).partials }),
  'POST /import': ({ files, ...options }, { cuecard }) => cuecard.import(files, options),
} satisfies RouteHandlers<EngineContext>;

/** The caller's last write may have gone through another replica. */
async function freshCatalog(cuecard: Cuecard): Promise<Catalog> {
  await cuecard.refresh();
  return cuecard.catalog;
}

/** Unlike a call, a reader may name an inactive version. */
async function findVersion(cuecard: Cuecard, ref: string): Promise<PromptVersion> {
  const reference = parseRef(ref);
  const held = (await freshCatalog(cuecard)).prompts.get(reference.id);
  const entry = held?.omitted ? await cuecard.prompts.get(held.name) : held;
  const isNumbered = entry && reference.version != null && reference.version !== 'latest';
  const numbered = isNumbered ? numberedVersion(entry, versionNumber(reference.version)) : undefined;
  if (numbered) return numbered;
  await cuecard.resolve({ prompt: reference });
  return resolveReference(cuecard.catalog, reference).version;
}

async function currentVersions(cuecard: Cuecard, label: string | undefined): Promise<PromptVersion[]> {
  const catalog = await freshCatalog(cuecard);
  const { prompts } = label === 'latest' ? await withLatestVersions(cuecard) : catalog;
  const current = (entry: PromptEntry): PromptVersion | undefined =>
    (label ? labelledVersion(entry, label) : undefined) ?? liveVersion(entry) ?? labelledVersion(entry, 'latest');
  return [...prompts.values()].flatMap((entry) => current(entry) ?? []).filter((version) => !version.problem);
}

function identify({ name, version }: PromptVersion): { name: string; version: number } {
  return { name, version };
}

async function toFile(version: PromptVersion): Promise<Output<'GET /prompts/file'>> {
  return { ...identify(version), text: await printPromptFile(version, { withName: true }) };
}
