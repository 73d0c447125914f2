import type { Binding, Outcome, RepairKind, ResolutionReason, ReviewReason } from '../api/index.js';

export type Tone = 'neutral' | 'accent' | 'good' | 'warn' | 'bad';

export const OUTCOMES: Record<Outcome, { label: string; tone: Tone }> = {
  clean: { label: 'Clean', tone: 'good' },
  repaired: { label: 'Repaired', tone: 'accent' },
  reasked: { label: 'Re-asked', tone: 'warn' },
  failed: { label: 'Failed', tone: 'bad' },
};

export const REVIEW_REASONS: Record<ReviewReason, string> = {
  confidence: 'Low confidence',
  failed: 'The run failed',
  ungrounded: 'Ungrounded details',
  sample: 'Random spot check',
  custom: 'Flagged by the application',
};

export const RESOLUTION_REASONS: Record<ResolutionReason, string> = {
  reference: 'The call asks for it by name',
  default: 'It is the agent’s default prompt',
  agent: 'It is the closest match bound to this agent',
  type: 'It is the closest match bound to this type of agent',
  fallback: 'No prompt matches, so the built-in generic one is used',
};

export const REPAIRS: Record<RepairKind, string> = {
  reasoning: 'Left out the model’s thinking',
  fence: 'Took the answer out of a code block',
  prose: 'Left out text around the answer',
  bare_value: 'Read a bare value as the answer',
  comment: 'Removed a comment',
  trailing_comma: 'Removed a stray comma',
  missing_comma: 'Added a missing comma',
  punctuation: 'Corrected punctuation',
  quotes: 'Corrected quotation marks',
  inner_quote: 'Kept a quotation mark inside text',
  control_character: 'Kept a line break inside text',
  backslash: 'Kept a backslash inside text',
  unquoted_key: 'Put a field name in quotes',
  unquoted_label: 'Put a choice in quotes',
  literal: 'Corrected the spelling of true, false or null',
  repeated_key: 'Merged a repeated field',
  unwrapped: 'Took the answer out of a wrapper',
  wrapped: 'Put the answer in its wrapper',
  double_encoded: 'Decoded JSON that was written as text',
  scalar_string: 'Read text as a number or a yes or no',
  label_spelling: 'Corrected the spelling of a choice',
  key_spelling: 'Corrected the spelling of a field name',
  unknown_key: 'Left out a field that the schema does not have',
  null_optional: 'Left out an empty optional field',
};

/** The metrics that every run reports. Any other is feedback, and goes by the name that it was sent under. */
export const SIGNALS = new Map([
  ['valid', 'Valid first try'],
  ['failure', 'Failures'],
  ['aborted', 'Abandoned calls'],
  ['retries', 'Re-asks'],
  ['latency', 'Response time'],
  ['cost', 'Cost'],
  ['review', 'Flagged for review'],
  ['ungrounded', 'Ungrounded details'],
]);

export function metricName(metric: string): string {
  return SIGNALS.get(metric) ?? `Feedback “${metric}”`;
}

/** A partial's name starts with an underscore, after its folder. */
export function isPartial(name: string): boolean {
  return /(^|\/)_[^/]*$/.test(name);
}

/** What a prompt writes to include a partial. */
export function includeTag(name: string): string {
  return `{{> ${name.replace(/(^|\/)_([^/]*)$/, '$1$2')}}}`;
}

export function bindingParts({ agentId, agentType, tenant, domain, framework }: Binding = {}): [string, string][] {
  const parts = Object.entries({ agent: agentId, type: agentType, tenant, domain, framework });
  return parts.filter((part): part is [string, string] => Boolean(part[1]));
}
