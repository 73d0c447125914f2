// Keys, processes, imports and exports, and the calls that a server makes for its clients.
import { z } from 'zod';
import type * as agent from '../../agent/index.js';
import type { CatalogChanges, PromptEntry as Entry } from '../../catalog/index.js';
import { isRecord } from '../../data/index.js';
import type { JsonSchema } from '../../gate/index.js';
import type { PromptReference } from '../../prompt/index.js';
import { Attempt, Message, RunRecord, Span, ToolCall, UsedPrompt } from '../../record/schemas.js';
import {
  anything,
  describes,
  documentedAs,
  flag,
  integerFrom,
  jsonObject,
  number,
  object,
  optionalText,
  storedText,
  text,
  texts,
} from './common.js';
import { datasetSource } from './datasets.js';
import { Binding, ModelSettings, model, PromptEntry, StoredAgent, tools, unsavedDraft } from './prompts.js';

export const role = z.enum(['app', 'editor', 'admin']);
export const keyName = storedText.regex(
  /^(?!\s)[^\p{C}]{1,100}(?<!\s)$/u,
  'must have 1 to 100 printable characters, and no space at either end',
);

export const AccessKey = object({
  id: text,
  /** What the change log calls it. No two keys in use share one. */
  name: text,
  role,
  /** The label that its calls are resolved with and recorded under. */
  environment: text.optional(),
  /** The secret's first characters, to tell keys apart. Empty when an operator chose the secret. */
  hint: text,
  /** ISO 8601. */
  createdAt: text,
  createdBy: text,
  revokedAt: text.optional(),
  revokedBy: text.optional(),
});
export const NewKey = AccessKey.extend({ secret: text });

export const Me = z.object({ id: text, name: text, role, store: text, version: text, label: text.optional() });

const shortText = storedText.regex(/^.{1,255}$/s, 'must have 1 to 255 characters');

export const processReport = {
  id: shortText,
  host: shortText,
  pid: integerFrom(0),
  /** The revision of the catalog that it holds. */
  revision: integerFrom(0),
  /** The name of the key that a client came with, filled in by its server. */
  key: optionalText,
};

export const ConnectedProcess = object({
  ...processReport,
  kind: z.enum(['server', 'client']),
  /** It holds the store's present revision. */
  current: flag,
  /** It has not missed three heartbeats. */
  connected: flag,
  /** ISO 8601. */
  startedAt: text,
  seenAt: text,
});

const changeFields = {
  revision: number,
  stamp: text.optional(),
  complete: flag,
  prompts: z.array(PromptEntry),
  agents: z.array(StoredAgent),
  removedAgents: texts,
  agentLabels: z.array(z.object({ id: text, labels: z.record(text, StoredAgent) })).optional(),
  environment: text.optional(),
};
export const catalogChanges = describes<CatalogChanges>(changeFields);

/** A fingerprint stands for a version that the client has, or for all of a prompt's. See `store/remote/updates.ts`. */
type PromptUpdate = Omit<Entry, 'versions'> & { versions: string | readonly (string | Entry['versions'][number])[] };
export const catalogUpdates = describes<Omit<CatalogChanges, 'prompts'> & { prompts: PromptUpdate[] }>({
  ...changeFields,
  prompts: z.array(jsonObject),
});
export const wantedVersions = z.array(z.object({ id: storedText, version: integerFrom(0).optional() })).default([]);
export const clientVersions = z.array(z.object({ name: text, versions: z.array(z.int()), fingerprints: texts }));

/** An export whole, or in pieces of any size, such as a file's read stream. */
export type ArchiveText = string | Uint8Array | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;
export const archiveText = z.custom<ArchiveText>(
  (value) => Symbol.iterator in Object(value) || Symbol.asyncIterator in Object(value),
  'must be text, bytes or a stream',
);

export const RestoreReport = object({
  dryRun: flag,
  /** One for each table with rows in the export. A `superseded` row has since been changed or removed, and stays so. */
  tables: z.array(z.object({ table: text, added: number, unchanged: number, superseded: number })),
});

const importedPrompt = object({
  name: text,
  version: number,
  /** False when the store had it already. */
  created: flag,
  /** The labels that this import pointed at it. */
  labels: texts,
  variables: texts,
  /** What could not be carried over, or was changed on the way. A sentence each. */
  notes: texts,
  path: text,
  format: z.enum(['dotprompt', 'text', 'csv', 'langfuse', 'langchain', 'openai']),
});
export const ImportReport = object({
  dryRun: flag,
  /** The id that `rollbackRelease` takes. Null after a dry run, and when no label moved. */
  release: text.nullable(),
  prompts: z.array(importedPrompt),
  /** What `keepGoing` left out. */
  failures: z.array(z.object({ path: text, name: text.optional(), version: number.optional(), message: text })),
  /** What held no prompt, and why. */
  skipped: z.array(z.object({ path: text, reason: text })),
});

const versionName = z.object({ name: text, version: number });
export const PromptFile = versionName.extend({ text });
export const VersionDiff = z.object({
  from: versionName,
  to: versionName,
  changes: z.array(z.object({ field: text, before: text, after: text })),
});

export const Problem = z.object({
  severity: z.enum(['error', 'warning']),
  rule: text,
  message: text,
  prompt: text.optional(),
  agent: text.optional(),
  line: number.optional(),
  column: number.optional(),
});

/** What to render, explain or run. The runner checks the fields that are only described here. */
export const callRequest = {
  agent: text.optional(),
  prompt: z
    .custom<PromptReference | string>()
    .optional()
    .describe('A reference {id, version?, label?, variables?}, or text such as name@3.'),
  draft: unsavedDraft.optional().describe('An unsaved prompt. It needs an editor key.'),
  input: anything.optional().describe('Text, a list of messages, or any other JSON.'),
  context: jsonObject.optional().describe("The template's variables, by name."),
  history: z.array(anything).optional(),
  environment: text.optional().describe('Try the call as this environment resolves it. It needs an editor key.'),
  tenant: text.optional(),
  domain: text.optional(),
  framework: text.optional(),
  unit: text.optional(),
  sessionId: text.optional(),
  tags: jsonObject.optional().describe('Names and values to store with the run.'),
  model: model.optional(),
  settings: documentedAs<unknown>('ModelSettings').optional().describe('Merged over the stored ones.'),
  output: z
    .custom<JsonSchema | null>(isRecord, 'must be an object')
    .optional()
    .describe('In place of the stored schema.'),
  refined: flag.optional().describe('Your own code also validates the output, so a shadow cannot promote by itself.'),
  instructions: text.optional(),
  examples: flag.optional(),
  source: RunRecord.shape.source.optional(),
};
export const metrics = z.record(text, z.union([number, flag], 'must be a number or a boolean'));

export const messages = z.array(Message);
const { id, simulated, outcome, repairs, retryCount, usage, cost, latencyMs, confidence, confidenceSource } =
  RunRecord.shape;

export const Run = describes<agent.Run<unknown>>({
  id,
  simulated,
  outcome,
  repairs,
  retryCount,
  usage,
  cost,
  latencyMs,
  confidence,
  confidenceSource,
  prompt: UsedPrompt,
  model: text,
  fallbacks: texts,
  output: anything.optional(),
  json: anything.optional(),
  text,
  attempts: z.array(Attempt),
  messages,
  turns: messages,
  history: messages,
  ungrounded: z.array(Span),
  toolCalls: z.array(ToolCall),
});

export const StartEvent = z.object({ type: z.literal('start'), id, prompt: UsedPrompt, model: text, messages });
export const TextEvent = z.object({ type: z.literal('text'), text });
export const PartialEvent = z
  .object({ type: z.literal('partial'), partial: anything })
  .describe('The output so far. It has not been checked.');
export const ReaskEvent = z
  .object({ type: z.literal('reask'), issues: Attempt.shape.issues.unwrap() })
  .describe('The text and partials so far are void, and a new reply follows.');
export const ToolCallEvent = z.object({ type: z.literal('tool-call'), call: ToolCall });
export const DoneEvent = z.object({ type: z.literal('done'), run: Run });
export const runEvent: z.ZodType<{ type: string }> = z.union([
  StartEvent,
  TextEvent,
  PartialEvent,
  ReaskEvent,
  ToolCallEvent,
  DoneEvent,
  event('error'),
]);

export const Rendered = describes<agent.Rendered>({
  prompt: UsedPrompt,
  messages,
  model: model.optional(),
  settings: ModelSettings,
  output: anything.optional(),
  tools,
});

export const Explanation = describes<agent.Explanation>({
  prompt: UsedPrompt,
  environment: text,
  tenant: text.nullable(),
  domain: text.nullable(),
  framework: text.nullable(),
  rollout: text.nullable(),
  candidates: z.array(z.object({ name: text, version: number, bind: Binding, lost: text.nullable() })),
});

/** Rows come as content, and scorers are those that the server has: a request can name no file and no module. */
const scorerOptions = {
  field: text.optional(),
  ignoreCase: flag.optional(),
  judge: text.optional(),
  judgeModel: text.optional(),
  scorer: text.optional().describe("The name of a function in the server's `scorers` option."),
};

export const evalRequest = {
  versions: z
    .array(z.union([text, z.strictObject({ ref: text.optional(), draft: unsavedDraft })]))
    .optional()
    .describe('REFs, or unsaved prompts. The first is the baseline.'),
  rows: z.array(z.custom<object>()).optional().describe('Objects with a key for each column.'),
  file: datasetSource.file,
  input: datasetSource.input,
  expected: datasetSource.expected,
  dataset: text.optional().describe('A stored dataset, such as golden or golden@3.'),
  replay: number.optional(),
  agent: text.optional(),
  model: text.optional(),
  ...scorerOptions,
  scorers: z
    .record(text, z.strictObject({ ...scorerOptions, minScore: number.optional() }))
    .optional()
    .describe('In place of one way to score: several, by name.'),
  repeats: number.optional(),
  groupBy: text.optional(),
  by: text.optional(),
  concurrency: number.optional(),
  fresh: flag.optional(),
};

export const improveRequest = {
  prompt: text.optional().describe('The version to improve, such as grader or grader@3.'),
  ...z.object(evalRequest).omit({ versions: true, replay: true, repeats: true, by: true }).shape,
  liveModel: text.optional(),
  teacher: text.optional().describe('A model that edits the text.'),
  budget: number.optional().describe('The most model calls, of every kind.'),
  maxExamples: number.optional(),
  margin: number.optional(),
  seed: number.optional(),
  force: flag.optional(),
};

/** A server-sent event of one of these types. */
export function event(...types: [string, ...string[]]): z.ZodType<{ type: string }> {
  return z.looseObject({ type: z.enum(types) });
}

export const Failure = z.object({
  error: RunRecord.shape.error.unwrap().extend({ name: text, retryable: flag }).loose(),
});
