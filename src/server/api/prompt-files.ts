import { z } from 'zod';
import {
  type Catalog,
  type PromptEntry as Entry,
  labelledVersion,
  liveVersion,
  numberedVersion,
  resolveReference,
} from '../../catalog/index.js';
import type { Cuecard } from '../../engine/index.js';
import {
  diffVersions,
  parseRef,
  printPromptFile,
  type PromptVersion as Version,
  versionNumber,
} from '../../prompt/index.js';
import { pageLimit } from '../../store/index.js';
import { type Route, route } from './route.js';
import { maybeNumber, maybeText, named, nothing, number, page, paging, text } from './shapes/index.js';

const identity = z.object({ name: text, version: number });
const PromptFile = named('PromptFile', identity.extend({ text }));

const Problem = named(
  'Problem',
  z.object({
    severity: z.enum(['error', 'warning']),
    rule: text,
    message: text,
    prompt: maybeText,
    agent: maybeText,
    line: maybeNumber,
    column: maybeNumber,
  }),
);

export const promptFileRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/prompts/diff',
    role: 'app',
    summary: 'Compare two versions, each given as name, name@3 or name@label',
    input: z.strictObject({ from: text, to: text }),
    output: z.object({
      from: identity,
      to: identity,
      changes: z.array(z.object({ field: text, before: text, after: text })),
    }),
    async handle(refs, { cuecard }) {
      const catalog = await freshCatalog(cuecard);
      const from = findVersion(catalog, refs.from);
      const to = findVersion(catalog, refs.to);
      return { from: identify(from), to: identify(to), changes: diffVersions(from, to) };
    },
  }),
  route({
    method: 'GET',
    path: '/prompts/file',
    role: 'app',
    summary: 'Read one version as a .prompt file',
    input: z.strictObject({ ref: text }),
    output: PromptFile,
    handle: async ({ ref }, { cuecard }) => toFile(findVersion(await freshCatalog(cuecard), ref)),
  }),
  route({
    method: 'GET',
    path: '/prompts/pull',
    role: 'app',
    summary: "Read every prompt as a .prompt file: the label's version, else the live one, else the newest",
    input: z.strictObject({ label: maybeText, ...paging }),
    output: page(PromptFile),
    async handle({ label, cursor = '', limit }, { cuecard }) {
      const rest = currentVersions(await freshCatalog(cuecard), label).filter(({ name }) => name > cursor);
      const versions = rest.sort((a, b) => (a.name < b.name ? -1 : 1)).splice(0, pageLimit({ limit }));
      const next = rest.length > 0 ? (versions.at(-1)?.name ?? null) : null;
      return { items: await Promise.all(versions.map(toFile)), next };
    },
  }),
  route({
    method: 'GET',
    path: '/prompts/types',
    role: 'app',
    summary: 'Get TypeScript declarations for the stored prompts',
    input: z.strictObject({ label: maybeText }),
    output: z.object({ text }),
    async handle({ label }, { cuecard }) {
      const { declarePrompts } = await import('../../files/index.js');
      return { text: declarePrompts(currentVersions(await freshCatalog(cuecard), label)) };
    },
  }),
  route({
    method: 'POST',
    path: '/prompts/check',
    role: 'app',
    summary: 'Lint the stored prompts, agents and bindings',
    input: nothing,
    output: z.object({ problems: z.array(Problem) }),
    async handle(_, { cuecard }) {
      const { lintPrompts } = await import('../../files/index.js');
      const { prompts, agents } = await freshCatalog(cuecard);
      return { problems: await lintPrompts({ entries: [...prompts.values()], agents: [...agents.values()] }) };
    },
  }),
];

/** The caller's last write may have gone through another replica. */
async function freshCatalog(cuecard: Cuecard): Promise<Catalog> {
  await cuecard.refresh();
  return cuecard.catalog;
}

/** Unlike a call, a reader may name an inactive version. */
function findVersion(catalog: Catalog, ref: string): Version {
  const reference = parseRef(ref);
  const entry = catalog.prompts.get(reference.id);
  const isNumbered = entry && reference.version != null && reference.version !== 'latest';
  const numbered = isNumbered ? numberedVersion(entry, versionNumber(reference.version)) : undefined;
  return numbered ?? resolveReference(catalog, reference).version;
}

function currentVersions({ prompts }: Catalog, label: string | undefined): Version[] {
  const current = (entry: Entry): Version | undefined =>
    (label ? labelledVersion(entry, label) : undefined) ?? liveVersion(entry) ?? labelledVersion(entry, 'latest');
  return [...prompts.values()].flatMap((entry) => current(entry) ?? []).filter((version) => !version.problem);
}

function identify({ name, version }: Version): z.infer<typeof identity> {
  return { name, version };
}

async function toFile(version: Version): Promise<z.infer<typeof PromptFile>> {
  return { ...identify(version), text: await printPromptFile(version, { withName: true }) };
}
