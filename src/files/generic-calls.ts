import type { Output, Store } from '../contract/index.js';
import { AccessError } from '../core/index.js';
import { count, whole } from '../data/index.js';
import type { Problem } from './problem.js';

type GenericCalls = Output<'GET /stats/generic'>;

const NAMED_AGENTS = 5;

/** Says how many calls no stored prompt served, and whose they were. */
export function describeGenericCalls({ runs, agents }: GenericCalls, period: string): string {
  const named = agents.slice(0, NAMED_AGENTS).map(({ id, runs }) => `${id} (${whole(runs)})`);
  if (agents.length > NAMED_AGENTS) named.push(`${agents.length - NAMED_AGENTS} more`);
  return (
    `${count(runs, 'call')} got the generic prompt ${period}${named.length > 0 ? `, from ${named.join(', ')}` : ''}. ` +
    '`cuecard resolve AGENT` shows why no stored prompt serves one.'
  );
}

/** What `check` reports of production's last 24 hours. An application's key may check prompts, but not read statistics. */
export async function genericCallProblems({ runs }: Pick<Store, 'runs'>): Promise<Problem[]> {
  const calls = await runs.generic().catch((error: unknown) => {
    if (!(error instanceof AccessError && error.code === 'forbidden')) throw error;
  });
  if (!calls?.runs) return [];
  return [
    { severity: 'warning', rule: 'generic-prompt', message: describeGenericCalls(calls, 'in the last 24 hours') },
  ];
}
