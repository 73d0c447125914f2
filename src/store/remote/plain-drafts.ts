import type { PromptDraft } from '../../prompt/index.js';
import type { PushBatch } from '../prompt-store.js';
import { checkBatch, checkDraft, type Submission } from '../sql/prompts/batch.js';

/** A draft may hold what JSON cannot carry, such as a Zod schema. Checking it first leaves plain JSON, or an error. */
export function plainDraft(draft: PromptDraft): PromptDraft {
  return toDraft(checkDraft(draft));
}

export function plainBatch(batch: PushBatch): PushBatch {
  const { submissions, agents } = checkBatch(batch);
  return {
    agents,
    prompts: submissions.filter(({ version }) => version === undefined).map(toDraft),
    imports: submissions.flatMap((submission) => {
      const { version, labels, origin } = submission;
      return version === undefined ? [] : { prompt: toDraft(submission), version, labels, ...origin };
    }),
  };
}

function toDraft({ name, content, keepPartials }: Submission): PromptDraft {
  return { name, ...content, ...(keepPartials && { keepPartials }) };
}
