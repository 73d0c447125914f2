import { foldScope, PRODUCTION } from '../../../catalog/index.js';
import type { Output } from '../../../contract/index.js';
import type { Caller } from '../../../record/index.js';
import type { Queries } from '../db/queries.js';

const MAX_TENANTS = 1000;

/** The environments that have a label, an agent or runs, and the tenants that have a prompt or recent calls. */
export async function readScopes(tx: Queries): Promise<Output<'GET /scopes'>> {
  const labels = await tx
    .selectFrom('cuecard_labels')
    .select('label')
    .union(tx.selectFrom('cuecard_agent_labels').select('label'))
    .union(tx.selectFrom('cuecard_run_groups').select('environment as label'))
    .execute();
  const bound = await tx.selectFrom('prompt_templates').select('tenant_id').distinct().limit(MAX_TENANTS).execute();
  const callers = await tx
    .selectFrom('cuecard_callers')
    .select('caller')
    .where('caller', 'like', '%"tenant":%')
    .orderBy('runs', 'desc')
    .limit(MAX_TENANTS)
    .execute();
  const tenants = [
    ...bound.map(({ tenant_id }) => tenant_id ?? undefined),
    ...callers.map(({ caller }) => (JSON.parse(caller ?? '{}') as Caller).tenant),
  ].map((tenant) => foldScope(tenant));
  return {
    environments: [...new Set([PRODUCTION, ...labels.map(({ label }) => label).sort()])],
    tenants: [...new Set(tenants.filter(Boolean))].slice(0, MAX_TENANTS).sort(),
  };
}
