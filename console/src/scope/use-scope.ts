import { useEffect } from 'react';
import { liveVersion, numberedVersion, type PromptEntry, type PromptVersion, useMe } from '../api/index.js';
import { createShelf, useShelved, useView } from '../browser/index.js';

export const PRODUCTION = 'production';

/** Whose runs, figures, agents and live versions the pages show. */
export interface Scope {
  environment: string;
  /** Absent for all tenants. */
  tenant?: string;
}

/** The address says the scope, so that a link shows what its sender saw. The tab carries it from page to page. */
const carried = createShelf<Partial<Scope>>('sessionStorage', 'cuecard:scope');

export function useScope(): Scope {
  const [view] = useView();
  const kept = useShelved(carried, '');
  const { label = PRODUCTION } = useMe();
  return { environment: view.environment || kept?.environment || label, tenant: view.tenant || kept?.tenant };
}

/** Gives the function that switches, and keeps the address and the tab in step. */
export function useSwitchScope(): (scope: Partial<Scope>) => void {
  const [, setView] = useView();
  useEffect(() => {
    // The address is ahead of what is drawn just after a switch.
    const query = new URLSearchParams(location.search);
    const named = { environment: query.get('environment') || undefined, tenant: query.get('tenant') || undefined };
    const kept = carried.get('');
    const scope = { environment: named.environment ?? kept?.environment, tenant: named.tenant ?? kept?.tenant };
    const differs = (other?: Partial<Scope>): boolean =>
      other?.environment !== scope.environment || other?.tenant !== scope.tenant;
    if (differs(kept)) carried.set('', scope);
    if (differs(named)) setView(scope);
  });
  return ({ environment, tenant }) => {
    // The run that is open for review belongs to the scope that is being left.
    setView({ environment, tenant, ...(location.pathname === '/review' && { run: undefined }) });
    carried.set('', { environment, tenant });
  };
}

/** The version with the environment's label, and without one, production's. */
export function servedVersion(entry: PromptEntry, environment: string): PromptVersion | undefined {
  const labelled = Object.hasOwn(entry.labels, environment) ? entry.labels[environment] : undefined;
  return numberedVersion(entry, labelled) ?? liveVersion(entry);
}
