// Two callers with the same keys are resolved and rendered alike, so the safety check tries only the first.
import { type Catalog, foldScope } from '../catalog/index.js';
import { own } from '../data/index.js';
import type { Caller } from '../record/index.js';

const SCOPES = ['tenant', 'domain', 'framework'] as const;

/** Every tenant, domain and framework that some version is bound to. */
export function boundScopes(catalogs: readonly Catalog[]): Set<string> {
  const versions = catalogs.flatMap(({ rows }) => [...rows.values()]);
  return new Set(versions.flatMap(({ bind }) => SCOPES.map((scope) => foldScope(bind?.[scope]))));
}

/** All of a caller but its variables. Scopes that nothing is bound to resolve alike, whatever their names. */
export function targetKey(caller: Caller, bound: ReadonlySet<string>): string {
  const { tenant, domain, framework, variables: _, ...rest } = caller;
  const scopes = [tenant, domain, framework].map((name) => (bound.has(foldScope(name)) ? name : Boolean(name)));
  return JSON.stringify([rest, scopes]);
}

/** What a caller sends for these variables. A template can read the domain and the framework too. */
export function variablesKey({ variables, domain, framework }: Caller, names: readonly string[] | 'all'): string {
  if (names === 'all') return JSON.stringify([variables, domain, framework]);
  return JSON.stringify(names.map((name) => [own(variables, name), own({ domain, framework }, name)]));
}
