import { z } from 'zod';
import {
  anyObject,
  anything,
  flag,
  maybeAnything,
  maybeFlag,
  maybeNumber,
  maybeObject,
  maybeText,
  named,
  number,
  numberOrNull,
  text,
} from './common.js';

/** `3`, `"3"`, `"v3"` or `"latest"`. */
export const selector = z.union([number, text]);
export const labels = z.record(text, number);
export const problem = z.object({ column: text, message: text }).optional();

export const Binding = named(
  'Binding',
  z.object({ agentType: maybeText, agentId: maybeText, domain: maybeText, framework: maybeText }),
);

export const Settings = named(
  'ModelSettings',
  z.object({
    temperature: maybeNumber,
    topP: maybeNumber,
    topK: maybeNumber,
    maxOutputTokens: maybeNumber,
    stopSequences: z.array(text).optional(),
    seed: maybeNumber,
    presencePenalty: maybeNumber,
    frequencyPenalty: maybeNumber,
    reasoningEffort: maybeText,
    toolChoice: z.union([z.enum(['auto', 'none', 'required']), z.object({ name: text })]).optional(),
    providerOptions: z.record(text, anyObject).optional(),
  }),
);

/** A JSON Schema. */
export const schema = anything;
export const tools = z.array(z.object({ name: text, description: maybeText, parameters: schema })).optional();

const content = {
  template: text,
  partials: z.record(text, z.object({ name: text, version: number, template: text })).optional(),
  examples: z.array(z.object({ input: anything, output: anything })).optional(),
  variables: maybeObject,
  output: maybeAnything,
  tools,
  model: maybeText,
  settings: Settings.optional(),
  bind: Binding.optional(),
  signals: z.object({ confidence: maybeText, grounding: maybeObject }).optional(),
  description: maybeText,
  metadata: maybeObject,
};

export const PromptDraft = named('PromptDraft', z.object({ name: text, ...content, keepPartials: maybeFlag }));

export const PromptVersion = named(
  'PromptVersion',
  z.object({
    id: text,
    name: text,
    version: number,
    hash: text,
    active: flag,
    draft: flag,
    createdAt: text,
    createdBy: maybeText,
    note: maybeText,
    problem,
    ...content,
  }),
);

export const PromptEntry = named(
  'PromptEntry',
  z.object({ name: text, versions: z.array(PromptVersion).readonly(), labels, rollout: maybeAnything }),
);

export const StoredAgent = named(
  'StoredAgent',
  z.object({
    id: text,
    name: text,
    type: maybeText,
    description: maybeText,
    domain: maybeText,
    framework: maybeText,
    output: maybeAnything,
    defaultPromptTemplateId: maybeText,
    model: maybeText,
    problem,
  }),
);

export const AgentDraft = named('AgentDraft', StoredAgent.omit({ problem: true }).extend({ id: maybeText }));

export const LabelChange = named(
  'LabelChange',
  z.object({ name: text, label: text, version: numberOrNull, previous: numberOrNull }),
);
