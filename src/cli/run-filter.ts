import type { RunFilter, Store } from '../store/index.js';
import { UsageError } from './usage-error.js';

/** The filters of `runs`, where `--prompt` may name a version. */
export async function runFilter({ prompts }: Store, options: RunFilter): Promise<RunFilter> {
  const { prompt, version, agent, outcome, unit, session, source, review, rollout, since, until } = options;
  const filter = { prompt, version, agent, outcome, unit, session, source, review, rollout, since, until };
  if (!prompt?.includes('@')) return filter;
  if (version !== undefined) throw new UsageError('Give the version either in --prompt or as --version.');

  const { versionIn, referenceOf } = await import('./refs.js');
  const reference = referenceOf(prompt);
  return { ...filter, prompt: reference.id, version: versionIn(await prompts.get(reference.id), reference).version };
}
