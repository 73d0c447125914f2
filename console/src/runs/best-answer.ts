import { numberedVersion, type PromptContent, type StoredRun, useRead } from '../api/index.js';
import { toValueText, type ValueText } from '../draft/index.js';

/** The nearest thing to a right answer that a run holds, for a person to improve. */
export function bestAnswerOf({ review, content, error }: StoredRun): ValueText {
  const answer = review?.correction ?? content?.output;
  if (answer !== undefined) return toValueText(answer);
  return {
    text: content?.attempts?.at(-1)?.text ?? '',
    json: error?.code === 'invalid_output' || Boolean(content?.setup?.output),
  };
}

/** The schema that a run's answer had to fit: its agent's, or else its prompt's. Absent for an answer in plain text. */
export function useAnswerSchema({ prompt, content }: StoredRun): {
  schema?: PromptContent['output'];
  loading: boolean;
} {
  const { output, draft } = content?.setup ?? {};
  const inStore = output === undefined && !draft && Boolean(prompt?.version);
  const { data, isLoading } = useRead('GET /prompts/get', { name: prompt?.name ?? '' }, { enabled: inStore });
  const source = draft ?? (data && numberedVersion(data, prompt?.version));
  return { schema: (output === undefined ? source?.output : output) ?? undefined, loading: isLoading };
}
