import { z } from 'zod';
import { type PromptEntry as Entry, PRODUCTION } from '../../catalog/index.js';
import { InputError } from '../../core/index.js';
import { isObject, objectOf } from '../../data/index.js';
import type * as models from '../../model/index.js';
import * as prompt from '../../prompt/index.js';
import { about } from '../errors.js';
import {
  anything,
  describes,
  documentedAs,
  flag,
  integerFrom,
  jsonObject,
  listOf,
  number,
  object,
  optionalText,
  page,
  storedText,
  text,
  texts,
} from './common.js';
import { fields, parse } from './parse.js';

const MAX_BATCH = 100_000;

/** `3`, `"3"`, `"v3"` or `"latest"`. */
export const selector = z.union([number, text], 'must be a version number, or "latest"');
export const label = z.custom<string>().meta({ type: 'string' }).transform(prompt.checkLabel);
export const expectedVersion = integerFrom(0).optional();
export const promptVersion = { name: storedText, version: selector };
export const labelMove = {
  /** Default `production`. */
  label: label.default(PRODUCTION),
  /** The version that the caller believes the label to give, or 0 for none. Any other is a `ConflictError`. */
  expectedVersion,
};
/** One model's id, or several to try in turn. */
export const model = z.union([text, texts], "must be a model's id, or a list of them");
const labels = z.record(text, number).readonly();
const problem = z.object({ column: text, message: text }).optional();

export const Binding = describes<prompt.Binding>({
  agentType: text.optional(),
  agentId: text.optional(),
  tenant: text.optional(),
  domain: text.optional(),
  framework: text.optional(),
});

export const ModelSettings = describes<models.ModelSettings>({
  temperature: number.optional(),
  topP: number.optional(),
  topK: number.optional(),
  maxOutputTokens: number.optional(),
  stopSequences: texts.optional(),
  seed: number.optional(),
  presencePenalty: number.optional(),
  frequencyPenalty: number.optional(),
  reasoningEffort: text.optional(),
  toolChoice: z.union([z.enum(['auto', 'none', 'required']), z.object({ name: text })]).optional(),
  providerOptions: z.record(text, jsonObject).optional(),
});

export const tools = z.array(z.object({ name: text, description: text.optional(), parameters: anything })).optional();
export const partials = z.record(text, z.object({ name: text, version: number, template: text })).optional();

const content = {
  template: text,
  partials,
  examples: z.array(z.object({ input: anything, output: anything })).optional(),
  variables: jsonObject.optional(),
  output: anything.optional(),
  tools,
  model: model.optional(),
  settings: ModelSettings.optional(),
  bind: Binding.optional(),
  signals: z
    .object({ confidence: text.optional(), grounding: jsonObject.optional(), sources: texts.optional() })
    .optional(),
  description: text.optional(),
  metadata: jsonObject.optional(),
};

export const PromptDraft = describes<prompt.PromptDraft>({ name: text, ...content, keepPartials: flag.optional() });

export const PromptVersion = describes<prompt.PromptVersion>({
  id: text,
  name: text,
  version: number,
  hash: text,
  active: flag,
  draft: flag,
  unnamed: flag.optional(),
  createdAt: text,
  createdBy: text.optional(),
  note: text.optional(),
  problem,
  ...content,
});

/** `created` is false when the newest version already had this content. */
export const SavedVersion = PromptVersion.and(z.object({ created: flag }));

export const PromptEntry = describes<Entry>({
  name: text,
  versions: z.array(PromptVersion),
  labels,
  rollout: anything.optional(),
  omitted: z.object({ highest: number, latest: flag }).optional(),
});

const agent = {
  name: text,
  type: text.optional(),
  description: text.optional(),
  domain: text.optional(),
  framework: text.optional(),
  output: anything.optional(),
  defaultPromptTemplateId: text.optional(),
  model: model.optional(),
};
export const StoredAgent = describes<prompt.StoredAgent>({ id: text, ...agent, problem });
export const AgentDraft = describes<AgentDraft>({ id: text.optional(), ...agent });
/** `id` defaults to `name`. */
export type AgentDraft = Omit<prompt.StoredAgent, 'id'> & { id?: string };

/** A draft that has been checked, as plain JSON: a Zod schema in it has become a JSON Schema. */
export type CheckedDraft = prompt.PromptContent & { name: string; keepPartials?: boolean };

function checkDraft(draft: prompt.PromptDraft): CheckedDraft {
  if (!isObject(draft)) throw new InputError("A prompt is an object such as { name: 'grader', template: '…' }.");
  const name = prompt.checkName(draft.name);
  return { name, ...prompt.toPromptContent(draft), keepPartials: draft.keepPartials === true };
}

export const unsavedDraft = documentedAs<prompt.PromptDraft>('PromptDraft');
export const draft = unsavedDraft.transform(checkDraft);
export const agentDraft = documentedAs<AgentDraft>('AgentDraft').transform(prompt.toStoredAgent);

export const ImportedVersion = fields({
  prompt: draft,
  version: integerFrom(0),
  /** If no version of a new prompt has this field, its highest version is labelled `production`. */
  labels: listOf(label, MAX_BATCH).optional(),
  /** ISO 8601. */
  createdAt: optionalText.refine((at) => !at || !Number.isNaN(Date.parse(at)), 'must be an ISO 8601 time'),
  createdBy: optionalText,
  note: optionalText,
});

/** One list of a push. An error begins with the name of the item that it is about, or else its position. */
function batchOf<Out, In>(key: string, name: string, schema: z.ZodType<Out, In>): z.ZodType<Out[], readonly In[]> {
  return listOf(documentedAs<In>(name), MAX_BATCH).transform((items) =>
    items.map((item, index) => {
      const given = objectOf(item).name ?? objectOf(objectOf(item).prompt).name;
      const subject = typeof given === 'string' ? `"${given.slice(0, 255)}"` : `${key}[${index}]`;
      return about(subject, () => parse(schema, item));
    }),
  );
}

export const PushBatch = fields({
  prompts: batchOf('prompts', 'PromptDraft', draft).default([]),
  agents: batchOf('agents', 'AgentDraft', agentDraft).default([]),
  /** Versions that bring their own numbers and labels. Importing them again changes nothing. */
  imports: batchOf('imports', 'ImportedVersion', ImportedVersion).default([]),
});

/** `description`, `bind` and `model` are the live version's, or else the newest one's. */
export const PromptSummary = object({
  name: text,
  /** Null when no active version is live. */
  live: number.nullable(),
  /** The highest version, active or not. */
  latest: number,
  versions: number,
  labels,
  description: text.optional(),
  bind: Binding.optional(),
  model: model.optional(),
  /** When the highest version was made. */
  updatedAt: text,
  /** The id of the rollout that is running. */
  rollout: text.optional(),
  /** A newer seeded version that would be live but for the `production` label. */
  hiddenVersion: number.optional(),
  /** No version is active. */
  retired: z.literal(true).optional(),
  problem,
});

export const PromptPage = object({
  ...page(PromptSummary).shape,
  /** How many prompts match, on all pages. */
  total: number,
  /** The folders directly below the query's, each with its whole path and the number of matches in it. */
  folders: z.array(z.object({ path: text, count: number })),
});

export const LogEntry = object({
  id: number,
  /** ISO 8601. */
  at: text,
  actor: text,
  action: z.union([
    z.enum(['save', 'promote', 'rollback', 'remove-label', 'activate', 'deactivate']),
    z.enum(['save-agent', 'remove-agent', 'save-scorer', 'remove-scorer', 'request-release', 'decline-release']),
    z.templateLiteral(['rollout-', text]),
  ]),
  /** The prompt's name. Absent when the entry is about an agent. */
  name: text.optional(),
  agent: text.optional(),
  label: text.optional(),
  version: number.optional(),
  previous: number.optional(),
  note: text.optional(),
  release: text.optional(),
  /** A refusal was overridden. */
  forced: z.literal(true).optional(),
  /** Overridden `risks`, a decision's evidence, or an agent as it was. */
  detail: jsonObject.optional(),
});

export const requestId = z.union([text, number], "must be a request's id").transform(String);

export const ReleaseRequest = z.object({
  id: text,
  name: text,
  version: number,
  state: z.enum(['open', 'approved', 'declined']),
  requestedAt: text,
  requestedBy: text,
  note: text.optional(),
  decidedAt: text.optional(),
  decidedBy: text.optional(),
  decisionNote: text.optional(),
});
