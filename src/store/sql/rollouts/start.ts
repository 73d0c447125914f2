import { randomUUID } from 'node:crypto';
import { liveVersion } from '../../../catalog/index.js';
import type { CheckedInput, VersionSelector } from '../../../contract/index.js';
import { ConflictError } from '../../../core/index.js';
import type { PromptVersion } from '../../../prompt/index.js';
import { openRollout, planRollout, type RolloutFacts } from '../../../rollout/index.js';
import { selectAgentsOf } from '../catalog/agents.js';
import { appendLog } from '../catalog/change-log.js';
import { requireEntry, requireUsable, setActiveRollout } from '../catalog/entries.js';
import { type Author, authorOf } from '../db/author.js';
import type { Queries } from '../db/queries.js';
import { listRuns, readStats } from '../runs/index.js';
import { readScorers } from '../work/index.js';
import { readModelChanges, warnOfUnusedModel } from './model-changes.js';
import { revisionOf } from './rollout-rows.js';
import { openShadow } from './shadows.js';

const WEEK = 7 * 86_400_000;
/** Fewer runs say too little of how rare invalid replies are. */
const RUNS_FOR_A_RATE = 100;

/** Returns the new rollout's id. Call it inside `changeCatalog` and a safety check. */
export async function startRollout(
  tx: Queries,
  options: CheckedInput<'POST /rollouts/start'>,
  by: Author = authorOf(options),
): Promise<string> {
  const { name, version, versions } = options;
  const entry = await requireEntry(tx, name);
  if (entry.rollout) {
    throw new ConflictError(`"${name}" has a rollout running already. Wait for its decision, or stop it.`, {
      code: 'rollout_running',
    });
  }
  const control = liveVersion(entry);
  if (!control?.active) {
    throw new ConflictError(`"${name}" has no live version to compare with. Promote one first.`, {
      code: 'no_live_version',
    });
  }
  if (control.version !== (options.expectedVersion ?? control.version)) {
    throw new ConflictError(
      `Version ${control.version} of "${name}" went live in the meantime. Look at it, then try again.`,
    );
  }
  const numberOf = (selector: VersionSelector): number => requireUsable(entry, selector).version;
  const challengers = {
    version: version === undefined ? undefined : numberOf(version),
    versions: versions?.map(numberOf),
  };
  const tried = [version ?? [], versions ?? []].flat().map((selector) => requireUsable(entry, selector));
  const scorers = await readScorers(tx, { prompt: name });
  const recent = await recentFigures(tx, control);
  const plan = planRollout(
    { ...options, ...challengers },
    {
      control: control.version,
      // An agent in code may bring a schema that the store has not seen, so a metric that was named is accepted.
      hasSchema: (await hasSchema(tx, control)) ?? options.metric !== undefined,
      ...recent,
      feedback: { ...recent.feedback, ...Object.fromEntries(scorers.map((it) => [it.name, it.sample])) },
      scorers: scorers.map((it) => it.name),
      hashes: Object.fromEntries([control, ...tried].map((it) => [it.version, it.hash])),
      modelChanges: await readModelChanges(tx, control, tried),
      now: Date.now(),
    },
  );
  plan.warning = await warnOfUnusedModel(tx, control, tried);
  const split = openRollout(randomUUID(), plan);
  await setActiveRollout(tx, name, split);
  await tx
    .insertInto('cuecard_rollouts')
    .values({
      id: split.id,
      name,
      state: 'running',
      plan: JSON.stringify(plan),
      epochs: JSON.stringify([split]),
      alarm: false,
      checked_revision: await revisionOf(tx, name),
      charted: 0,
      history: '[]',
    })
    .execute();
  if (plan.shadow) await openShadow(tx, { id: split.id, name, plan }, plan.share);
  const detail = { rollout: split.id, plan };
  const move = { version: plan.challengers[0], previous: plan.control };
  await appendLog(tx, [{ action: 'rollout-start', name, ...move, detail }], by);
  return split.id;
}

async function recentFigures(
  tx: Queries,
  { name, version }: PromptVersion,
): Promise<Pick<RolloutFacts, 'meanCost' | 'validRate' | 'feedback'>> {
  const { versions } = await readStats(tx, { name, since: Date.now() - WEEK });
  const stats = versions.find((it) => it.version === version);
  const runs = versions.reduce((total, it) => total + it.runs, 0);
  const feedback = new Map<string, number>();
  for (const [metric, { n }] of versions.flatMap((it) => Object.entries(it.feedback))) {
    feedback.set(metric, (feedback.get(metric) ?? 0) + n / Math.max(1, runs));
  }
  return {
    feedback: Object.fromEntries(feedback),
    meanCost: stats?.cost.estimate,
    validRate: stats && stats.runs >= RUNS_FOR_A_RATE ? stats.valid.estimate : null,
  };
}

/** Whether the prompt's replies meet a schema: its own, a stored agent's, or one seen in its runs. Undefined if unknown. */
async function hasSchema(tx: Queries, version: PromptVersion): Promise<boolean | undefined> {
  if (version.output) return true;
  const withSchema = selectAgentsOf(tx, version).where('output_schema_json', 'is not', null);
  if (await withSchema.select('agent_definition_id').limit(1).executeTakeFirst()) return true;
  const { items } = await listRuns(tx, { prompt: version.name, source: 'live', content: true, limit: 20 });
  if (items.some(({ content, repairs }) => content?.setup?.output || repairs.length > 0)) return true;
  return items.some(({ content }) => content) ? false : undefined;
}
