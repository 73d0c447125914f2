import { createReadStream } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { AbortedError, LimitError } from '../../core/index.js';
import { ENDPOINTS } from '../../store/index.js';
import { hasRole } from '../access/index.js';
import { streamText } from '../http/index.js';
import { withoutRelease } from './prompts.js';
import { type Route, route } from './route.js';
import {
  flag,
  maybeFlag,
  maybeNumber,
  maybeText,
  named,
  note,
  number,
  text,
  textOrNull,
  texts,
} from './shapes/index.js';

const MAX_ARCHIVE_BYTES = 16 * 1024 ** 3;

const ImportReport = named(
  'ImportReport',
  z.object({
    dryRun: flag,
    release: textOrNull,
    prompts: z.array(
      z.object({
        name: text,
        version: number,
        created: flag,
        labels: texts,
        variables: texts,
        notes: texts,
        path: text,
        format: text,
      }),
    ),
    failures: z.array(z.object({ path: text, name: maybeText, version: maybeNumber, message: text })),
    skipped: z.array(z.object({ path: text, reason: text })),
  }),
);

const RestoreReport = named(
  'RestoreReport',
  z.object({
    dryRun: flag,
    tables: z.array(z.object({ table: text, added: number, unchanged: number, superseded: number })),
  }),
);

export const transferRoutes: Route[] = [
  route({
    method: 'POST',
    path: '/import',
    role: 'editor',
    summary: "Import other tools' prompts from files' contents, all or nothing",
    maxBody: 'batch',
    signed: true,
    input: z.strictObject({
      // Never a bare string, which the library would take for a path on this machine.
      files: z.array(z.strictObject({ name: text, text })),
      keepGoing: maybeFlag,
      dryRun: maybeFlag,
      release: maybeFlag,
      force: maybeFlag,
      ...note,
    }),
    output: ImportReport,
    handle({ files, ...options }, { cuecard, caller }) {
      const allowed = hasRole(caller, 'admin') ? options : withoutRelease(options, caller);
      return cuecard.import(files, { ...allowed, actor: caller.name });
    },
  }),
  route({
    ...ENDPOINTS.archive.export,
    role: 'editor',
    summary: 'Download the whole store, without its keys',
    lines: 'response',
    input: z.strictObject({ runs: maybeFlag }),
    handle: (options, { cuecard, http }) => streamText(http, cuecard.export(options), 'application/jsonl'),
  }),
  route({
    ...ENDPOINTS.archive.restore,
    role: 'admin',
    summary: 'Restore an export, all or nothing and without overwriting',
    lines: 'request',
    signed: true,
    input: z.strictObject({ dryRun: maybeFlag }),
    output: RestoreReport,
    // A restore holds the store's locks, so it starts only once a client of any speed has sent everything.
    async handle(options, { cuecard, http }) {
      const folder = await mkdtemp(join(tmpdir(), 'cuecard-restore-'));
      try {
        const file = join(folder, 'export.jsonl');
        await writeFile(file, bounded(http.env.incoming));
        return await cuecard.restore(createReadStream(file), options);
      } finally {
        await rm(folder, { recursive: true });
      }
    },
  }),
];

async function* bounded(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  try {
    for await (const chunk of body) {
      size += chunk.length;
      if (size > MAX_ARCHIVE_BYTES) break;
      yield chunk;
    }
  } catch (cause) {
    throw new AbortedError(cause);
  }
  if (size > MAX_ARCHIVE_BYTES)
    throw new LimitError('The export is over 16 GB. Restore it straight into the database.');
}
