// An agent's own model beats its prompt's, so a challenger that changes only the model may never run on it.
import { PRODUCTION } from '../../../catalog/index.js';
import { InputError } from '../../../core/index.js';
import { changesOnlyModel, firstModel, type PromptVersion } from '../../../prompt/index.js';
import { OWN_MODEL_ADVICE } from '../../../rollout/index.js';
import { selectAgentsOf } from '../catalog/agents.js';
import { requireEntry } from '../catalog/entries.js';
import type { Queries } from '../db/queries.js';
import { listRuns } from '../runs/index.js';
import { checkMove } from '../safety/index.js';

/** The challengers that change only the model, each with its model. Refuses one whose callers are known to bring their own. */
export async function readModelChanges(
  tx: Queries,
  control: PromptVersion,
  challengers: readonly PromptVersion[],
): Promise<Record<number, string>> {
  const changed = challengers.filter((challenger) => changesOnlyModel(control, challenger));
  if (changed[0] && (await callersBringModels(tx, control, changed[0]))) {
    throw new InputError(
      `Version ${changed[0].version} changes only the model, and the callers of "${control.name}" name their own, which wins. ${OWN_MODEL_ADVICE}`,
    );
  }
  const models: Record<number, string> = {};
  for (const challenger of changed) {
    const model = firstModel(challenger);
    if (model) models[challenger.version] = model;
  }
  return models;
}

/** A challenger that changes more than the model is still worth trying, but the result must not pass for its model's. */
export async function warnOfUnusedModel(
  tx: Queries,
  control: PromptVersion,
  challengers: readonly PromptVersion[],
): Promise<string | undefined> {
  const changed = challengers.find((it) => firstModel(it) && firstModel(it) !== firstModel(control));
  if (!changed || !(await callersBringModels(tx, control, changed))) return undefined;
  return `Version ${changed.version} names ${firstModel(changed)}, but when this began its callers named their own model, which wins, so this does not compare models. ${OWN_MODEL_ADVICE}`;
}

/** Whether each recorded caller that would take part does. Runs that have no caller leave it to be inferred. */
async function callersBringModels(tx: Queries, control: PromptVersion, challenger: PromptVersion): Promise<boolean> {
  const entry = await requireEntry(tx, control.name);
  const { found, compared } = await checkMove(tx, { entry, label: PRODUCTION, version: challenger.version });
  const takingPart = found.filter(
    ({ environment, before, after }) =>
      environment === PRODUCTION && before?.id === control.id && after?.id === challenger.id,
  );
  if (!takingPart.every(({ ownModel }) => ownModel)) return false;
  return (takingPart.length > 0 && !compared.has(control.name)) || seemToBringModels(tx, control);
}

/** Whether each recent run did, or with none, whether each stored agent that the prompt is for does. */
async function seemToBringModels(tx: Queries, control: PromptVersion): Promise<boolean> {
  const { name, version } = control;
  const agents = await selectAgentsOf(tx, control).select(['agent_definition_id as id', 'model']).execute();
  const { items } = await listRuns(tx, { prompt: name, version, source: 'live', content: false, limit: 20 });
  if (items.length === 0) return agents.length > 0 && agents.every(({ model }) => model);
  const own = firstModel(control);
  return items.every(({ agentId, model, fallbacks }) => {
    const stored = agents.find((agent) => agent.id === agentId);
    if (stored) return Boolean(stored.model);
    return own !== undefined && !(fallbacks[0] ?? model ?? own).endsWith(own);
  });
}
