import { hashContent, type PromptContent, type PromptVersion } from '../prompt/index.js';
import { escapeText } from '../template/index.js';

/** Gives content that is not in the store the shape of a version. Its number is 0. */
export function unsavedVersion(name: string, content: PromptContent): PromptVersion {
  const row = { id: name, name, version: 0, active: true, draft: true, createdAt: new Date().toISOString() };
  return { ...content, ...row, hash: hashContent(content) };
}

/** Step 4 of resolution: what an agent is told when nobody has written it a prompt. The schema is added as for any. */
export function genericPrompt({ name, description }: { name: string; description?: string }): PromptVersion {
  const text = description ? `You are ${name}. Your job: ${description}` : `You are ${name}.`;
  return unsavedVersion('generic', { template: escapeText(text) });
}
