import type { ForwardedPrompt, ModelChoice } from '../model/index.js';
import type { PromptReference, PromptVersion } from '../prompt/index.js';

/** Whether the model's server holds the prompts, and so is sent the reference in place of the text. */
export function hostsPrompts(choice: ModelChoice | undefined): boolean {
  return typeof choice === 'object' && 'hostsPrompts' in choice && choice.hostsPrompts === true;
}

export function forwardAsGiven({ id, version, label, variables }: PromptReference): ForwardedPrompt {
  return { id, version: version?.toString(), label: label ?? undefined, variables: variables ?? undefined };
}

/** Tells a model which stored version its messages came from. */
export function forwardResolved(
  { name, version }: PromptVersion,
  reference?: PromptReference,
): ForwardedPrompt | undefined {
  if (version === 0) return undefined;
  const forwarded: ForwardedPrompt = { id: name, version: String(version) };
  if (reference?.variables) forwarded.variables = reference.variables;
  return forwarded;
}
