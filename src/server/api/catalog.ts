import { z } from 'zod';
import { ENDPOINTS, fingerprintOf } from '../../store/index.js';
import { streamEvents } from '../http/index.js';
import { catalogEvents } from './catalog-events.js';
import { type Route, route, storeRoute } from './route.js';
import {
  flag,
  maybeNumber,
  maybeText,
  named,
  nothing,
  number,
  PromptEntry,
  paging,
  StoredAgent,
  text,
  textOrNull,
  texts,
} from './shapes/index.js';

const ProcessReport = z.strictObject({ id: text, host: text, pid: number, revision: number });

const ConnectedProcess = named(
  'ConnectedProcess',
  ProcessReport.extend({
    kind: z.enum(['server', 'client']),
    key: maybeText,
    current: flag,
    connected: flag,
    startedAt: text,
    seenAt: text,
  }),
);

export const catalogRoutes: Route[] = [
  route({
    ...ENDPOINTS.catalog.changes,
    role: 'app',
    summary: 'Read what changed after a revision, or everything, from one snapshot',
    input: z.strictObject({ since: maybeNumber }),
    output: z.object({
      revision: number,
      complete: flag,
      prompts: z.array(PromptEntry),
      agents: z.array(StoredAgent),
      removedAgents: texts,
      fingerprint: maybeNumber,
    }),
    async handle({ since }, { cuecard }) {
      const changes = await cuecard.store.catalog.changes(since);
      if (changes.complete) return changes;
      if (cuecard.catalog.revision !== changes.revision) await cuecard.refresh();
      // If the store has moved on meanwhile, the client is about to ask again.
      const { catalog } = cuecard;
      return { ...changes, fingerprint: catalog.revision === changes.revision ? fingerprintOf(catalog) : undefined };
    },
  }),
  route({
    ...ENDPOINTS.catalog.watch,
    role: 'app',
    summary: 'Be told of each change. An event also comes at the start, and every 15 seconds',
    input: nothing,
    streams: true,
    output: z.object({ type: z.literal('change'), revision: number }),
    handle: (_, scope) => streamEvents(scope.http, catalogEvents(scope)),
  }),
  storeRoute(ENDPOINTS.processes.list, {
    role: 'editor',
    summary: 'See which catalog each server and connected application holds',
    input: z.object(paging),
    output: z.object({ items: z.array(ConnectedProcess), next: textOrNull, revision: number }),
    operation: ({ store }) => store.processes.list,
  }),
  route({
    ...ENDPOINTS.processes.report,
    role: 'app',
    summary: 'Say which catalog this process holds',
    input: ProcessReport,
    handle: (report, { cuecard, caller }) => cuecard.store.processes.report({ ...report, key: caller.name }),
  }),
  route({
    ...ENDPOINTS.processes.leave,
    role: 'app',
    summary: 'Take this process off the list',
    input: z.strictObject({ id: text }),
    handle: ({ id }, { cuecard, caller }) => cuecard.store.processes.leave(id, { key: caller.name }),
  }),
];
