// An agent's own model beats its prompt's, so a challenger that changes only the model may never run on it.
import { InputError } from '../../../core/index.js';
import { changesOnlyModel, firstModel, type PromptVersion } from '../../../prompt/index.js';
import { OWN_MODEL_ADVICE } from '../../../rollout/index.js';
import type { Queries } from '../db/queries.js';
import { listRuns } from '../runs/index.js';

/** The challengers that change only the model, each with its model. Refuses one whose callers are known to bring their own. */
export async function readModelChanges(
  tx: Queries,
  control: PromptVersion,
  challengers: readonly PromptVersion[],
): Promise<Record<number, string>> {
  const changed = challengers.filter((challenger) => changesOnlyModel(control, challenger));
  if (changed[0] && (await callersBringModels(tx, control))) {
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

/** Whether each recent call did, or with none recorded, whether each stored agent that the prompt is for does. */
async function callersBringModels(tx: Queries, control: PromptVersion): Promise<boolean> {
  const { id, name, version, bind } = control;
  const agents = await tx
    .selectFrom('agent_definitions')
    .select(['agent_definition_id as id', 'model'])
    .where((eb) =>
      eb.or([
        eb('default_prompt_template_id', 'in', [name, id]),
        ...(bind?.agentId ? [eb('agent_definition_id', '=', bind.agentId)] : []),
        ...(bind?.agentType && !bind.agentId ? [eb('agent_type', '=', bind.agentType)] : []),
      ]),
    )
    .execute();
  const { items } = await listRuns(tx, { prompt: name, version, source: 'live', content: false, limit: 20 });
  if (items.length === 0) return agents.length > 0 && agents.every(({ model }) => model);
  const own = firstModel(control);
  return items.every(({ agentId, model, fallbacks }) => {
    const stored = agents.find((agent) => agent.id === agentId);
    if (stored) return Boolean(stored.model);
    return own !== undefined && !(fallbacks[0] ?? model ?? own).endsWith(own);
  });
}
