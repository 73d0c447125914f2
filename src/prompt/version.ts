import type { JsonSchema } from '../gate/index.js';
import type { ModelSettings, ToolDefinition } from '../model/index.js';
import type { VariableDeclaration } from '../template/index.js';

/** Everything that a version says. It is plain JSON, and reading it and saving it again loses nothing. */
export interface PromptContent {
  /** Mustache. It is system text until a role tag says otherwise. */
  template: string;
  /** Every partial that the template reaches, as it was when this version was saved. */
  partials?: Record<string, PinnedPartial>;
  examples?: Example[];
  variables?: Record<string, VariableDeclaration>;
  output?: JsonSchema;
  tools?: ToolDefinition[];
  /** Of a list, the later ones are fallbacks. */
  model?: string | string[];
  settings?: ModelSettings;
  bind?: Binding;
  signals?: SignalFields;
  description?: string;
  /** Whatever else the prompt's file or source tool said. Only `inputSchema`, the variables in full, is acted on. */
  metadata?: Record<string, unknown>;
}

export interface PinnedPartial {
  /** The stored prompt that supplied it. */
  name: string;
  version: number;
  template: string;
}

/** Each side is a string or any JSON. Examples are data, and are never rendered. */
export interface Example {
  input: unknown;
  output: unknown;
}

/** Which agents a prompt serves, and in which scope. An absent scope matches any, and letter case does not count. */
export interface Binding {
  agentType?: string;
  agentId?: string;
  /** One customer. Its prompt beats every shared one that is bound the same way. */
  tenant?: string;
  domain?: string;
  framework?: string;
}

/** What the output's fields mean for a run's signals. Paths are dotted, and pass through arrays. */
export interface SignalFields {
  /** The field in which the model states its confidence, from 0 to 1. */
  confidence?: string;
  /** A `quote` or an `id` must be in the sources, or the model is asked again. An `exempt` field is never flagged. */
  grounding?: Record<string, 'quote' | 'id' | 'exempt'>;
  /** The only sources: these variables, `input` if listed, and tool results, which naming a tool limits too. */
  sources?: readonly string[];
}

/** One stored row. Only `active` ever changes. */
export interface PromptVersion extends PromptContent {
  /** The row's id: `name@version`, unless SQL seeded it. */
  id: string;
  name: string;
  version: number;
  hash: string;
  active: boolean;
  draft: boolean;
  /** ISO 8601. */
  createdAt: string;
  createdBy?: string;
  note?: string;
  /** Seeded with no name, and so a version of the same prompt as other such rows with its binding and scope. */
  unnamed?: true;
  /** Set when a seeded row could not be read. It fails only the calls that resolve to it. */
  problem?: { column: string; message: string };
}

/** Names a version. With neither `version` nor `label` (null counts as absent), it means the live one. */
export interface PromptReference {
  /** The prompt's name. */
  id: string;
  /** `3`, `"3"`, `"v3"` or `"latest"`. */
  version?: number | string | null;
  label?: string | null;
  variables?: Readonly<Record<string, unknown>> | null;
}

/** A row of `agent_definitions`. */
export interface StoredAgent {
  id: string;
  name: string;
  type?: string;
  description?: string;
  domain?: string;
  framework?: string;
  output?: JsonSchema;
  defaultPromptTemplateId?: string;
  /** Of a list, the later ones are fallbacks. */
  model?: string | string[];
  /** Set when a seeded row could not be read. It fails only the calls that use this agent. */
  problem?: { column: string; message: string };
}
