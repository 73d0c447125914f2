// A run's tenant and each of its tags is a term. `cuecard_run_terms` lists each term's runs by time, and by group and time.
import { foldScope } from '../../../catalog/index.js';
import { remember } from '../../../data/index.js';
import { digest, type RunRow } from '../../../record/index.js';
import { bulkInsert, chunks, type Queries } from '../db/queries.js';
import type { TermRow } from '../db/tables.js';

type TermColumns = Pick<RunRow, 'event_id' | 'group_id' | 'tenant_id' | 'tags'>;

/** A number that every process gives the same text, without asking the store. */
export function hashToNumber(text: string): number {
  return Number.parseInt(digest(text).slice(0, 13), 16);
}

export function termsOf(tenant: string | null | undefined, tags: Record<string, string> = {}): number[] {
  const terms = [...(tenant ? [[foldScope(tenant)]] : []), ...Object.entries(tags)];
  return terms.map((term) => hashToNumber(JSON.stringify(term)));
}

function termRows(runs: readonly TermColumns[]): TermRow[] {
  const known = new Map<string, number[]>();
  return runs.flatMap(({ event_id, group_id, tenant_id, tags }) => {
    if (tenant_id === null && tags === null) return [];
    const terms = remember(known, `${tenant_id ?? ''}\0${tags}`, () => termsOf(tenant_id, JSON.parse(tags ?? '{}')));
    return terms.map((term) => ({ term, event_id, group_id }));
  });
}

const insertTerms = bulkInsert('cuecard_run_terms', { onConflict: 'skip' });

export async function saveTerms(tx: Queries, runs: readonly TermColumns[]): Promise<void> {
  await insertTerms(tx, termRows(runs));
}

export async function deleteTerms(tx: Queries, runs: readonly TermColumns[]): Promise<void> {
  for (const chunk of chunks(termRows(runs), 100)) {
    await tx
      .deleteFrom('cuecard_run_terms')
      .where((eb) => eb.or(chunk.map(({ term, event_id }) => eb.and({ term, event_id }))))
      .execute();
  }
}

/** How many of a term's newest runs show how common it is. */
const SAMPLE = 2000;

/** The rarest first: the one whose newest runs reach furthest back from `before`. */
export async function byRarity(tx: Queries, terms: number[], before: string): Promise<number[]> {
  if (terms.length < 2) return terms;
  const reaches: { term: number; id: string }[] = [];
  for (const term of terms) {
    const row = await tx
      .selectFrom('cuecard_run_terms')
      .select('event_id')
      .where('term', '=', term)
      .where('event_id', '<', before)
      .orderBy('event_id', 'desc')
      .limit(1)
      .offset(SAMPLE)
      .executeTakeFirst();
    reaches.push({ term, id: row?.event_id ?? '' });
  }
  return reaches.sort((a, b) => (a.id < b.id ? -1 : 1)).map(({ term }) => term);
}
