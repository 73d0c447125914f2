import { z } from 'zod';
import { PRODUCTION } from '../../catalog/index.js';
import { type AccessKey, ENDPOINTS } from '../../store/index.js';
import { requireRole } from '../access/index.js';
import { type Fields, type Route, storeRoute } from './route.js';
import {
  AgentDraft,
  Binding,
  flag,
  LabelChange,
  labels,
  maybeFlag,
  maybeNumber,
  maybeObject,
  maybeText,
  named,
  note,
  number,
  numberOrNull,
  PromptDraft,
  PromptEntry,
  PromptVersion,
  page,
  paging,
  problem,
  selector,
  text,
  textOrNull,
  texts,
} from './shapes/index.js';

const PromptSummary = named(
  'PromptSummary',
  z.object({
    name: text,
    live: numberOrNull,
    latest: number,
    versions: number,
    labels,
    description: maybeText,
    bind: Binding.optional(),
    model: maybeText,
    updatedAt: text,
    rollout: maybeText,
    hiddenVersion: maybeNumber,
    retired: maybeFlag,
    problem,
  }),
);

const ImportedVersion = z.object({
  prompt: PromptDraft,
  version: number,
  labels: texts.optional(),
  createdAt: maybeText,
  createdBy: maybeText,
  ...note,
});

const PushResult = named(
  'PushResult',
  z.object({
    release: textOrNull,
    dryRun: flag,
    prompts: z.array(z.object({ name: text, version: number, hash: text, created: flag })),
    agents: z.array(z.object({ id: text, change: z.enum(['created', 'updated', 'unchanged', 'held']) })),
    labels: z.array(LabelChange),
    pruned: texts,
  }),
);

const LogEntry = named(
  'LogEntry',
  z.object({
    id: number,
    at: text,
    actor: text,
    action: text,
    name: maybeText,
    agent: maybeText,
    label: maybeText,
    version: maybeNumber,
    previous: maybeNumber,
    release: maybeText,
    forced: maybeFlag,
    detail: maybeObject,
    ...note,
  }),
);

/** An editor's save or push: it changes nothing that is live, and overrides nothing. */
export function withoutRelease<Options extends Fields>(options: Options, caller: AccessKey): Options {
  if (options.force) requireRole(caller, 'admin', 'force a save');
  if (options.label === PRODUCTION) requireRole(caller, 'admin', 'move production');
  if (options.prune && options.label == null) requireRole(caller, 'admin', 'retire prompts');
  return { ...options, release: false };
}

/** A pull request's job asks what its release would do, and must not need a key that could make it. */
function plansRelease({ dryRun, label, force }: Fields): boolean {
  return dryRun === true && label === PRODUCTION && !force;
}

export const promptRoutes: Route[] = [
  storeRoute(ENDPOINTS.prompts.list, {
    role: 'app',
    summary: 'List prompts, in order of name',
    input: z.object({ search: maybeText, folder: maybeText, ...paging }),
    output: z.object({
      items: z.array(PromptSummary),
      next: textOrNull,
      total: number,
      folders: z.array(z.object({ path: text, count: number })),
    }),
    operation: ({ prompts }) => prompts.list,
  }),
  storeRoute(ENDPOINTS.prompts.get, {
    role: 'app',
    summary: "Read a prompt's versions and labels",
    input: z.object({ name: text }),
    output: PromptEntry,
    operation: ({ prompts }) => prompts.get,
  }),
  storeRoute(ENDPOINTS.prompts.save, {
    role: 'editor',
    summary: 'Save the next version of a prompt',
    input: z.object({
      prompt: PromptDraft,
      expectedVersion: maybeNumber,
      release: maybeFlag,
      force: maybeFlag,
      ...note,
    }),
    output: PromptVersion.extend({ created: flag }),
    operation: ({ prompts }) => prompts.save,
    forEditor: withoutRelease,
  }),
  storeRoute(ENDPOINTS.prompts.push, {
    role: 'editor',
    summary: 'Save many prompts and agents and move their labels, all or nothing',
    maxBody: 'batch',
    input: z.object({
      batch: z.object({
        prompts: z.array(PromptDraft).optional(),
        agents: z.array(AgentDraft).optional(),
        imports: z.array(ImportedVersion).optional(),
      }),
      label: maybeText,
      release: maybeFlag,
      dryRun: maybeFlag,
      prune: maybeFlag,
      source: maybeText,
      force: maybeFlag,
      ...note,
    }),
    output: PushResult,
    operation: ({ prompts }) => prompts.push,
    forEditor: (options, caller) => (plansRelease(options) ? options : withoutRelease(options, caller)),
  }),
  storeRoute(ENDPOINTS.prompts.activate, {
    role: 'admin',
    summary: 'Let a version be used again',
    input: z.object({ name: text, version: selector, ...note }),
    output: PromptVersion,
    operation: ({ prompts }) => prompts.activate,
  }),
  storeRoute(ENDPOINTS.prompts.deactivate, {
    role: 'admin',
    summary: 'Keep a version from ever reaching a model',
    input: z.object({ name: text, version: selector, ...note }),
    output: PromptVersion,
    operation: ({ prompts }) => prompts.deactivate,
  }),
  storeRoute(ENDPOINTS.prompts.log, {
    role: 'editor',
    summary: 'Read the change log, newest first',
    input: z.object({ name: maybeText, agent: maybeText, release: maybeText, ...paging }),
    output: page(LogEntry),
    operation: ({ prompts }) => prompts.log,
  }),
];
