import type { Output } from '../contract/index.js';
import { count, whole } from '../data/index.js';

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
