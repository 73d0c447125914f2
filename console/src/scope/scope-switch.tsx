import { ChevronsUpDown, Layers } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import { useLocation } from 'react-router';
import { useMe, useRead } from '../api/index.js';
import { Button, FormDialog, Notice, SelectField, TextField } from '../ui/index.js';
import { PRODUCTION, type Scope, useScope, useSwitchScope } from './use-scope.js';

/** The pages whose subjects belong to no one environment or tenant. */
const UNSCOPED =
  /^\/(releases|rollouts|evals|costs|session|settings|runs\/.)|^\/prompt\/(?!metrics|included|playground)./;

export function ScopeSwitch(): ReactNode {
  const scope = useScope();
  const switchTo = useSwitchScope();
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" className="account scope" onClick={() => setOpen(true)}>
        <span className="sr-only">Switch environment or tenant:</span>
        <Layers />
        <span className="grow clip">
          {scope.environment}
          <small className="clip">{scope.tenant ?? 'All tenants'}</small>
        </span>
        <ChevronsUpDown />
      </button>
      {open && <ScopeDialog scope={scope} onSwitch={switchTo} onClose={() => setOpen(false)} />}
    </>
  );
}

interface DialogProps {
  scope: Scope;
  onSwitch(scope: Partial<Scope>): void;
  onClose(): void;
}

function ScopeDialog({ scope, onSwitch, onClose }: DialogProps): ReactNode {
  const { label: home = PRODUCTION } = useMe();
  const { data, error } = useRead('GET /scopes', {}, { staleTime: 0 });
  const [environment, setEnvironment] = useState(scope.environment);
  const [tenant, setTenant] = useState(scope.tenant ?? '');
  const tenants = useId();
  const environments = new Set([PRODUCTION, ...(data?.environments ?? []), home, scope.environment]);
  const submit = (): void => {
    onSwitch({ environment: environment === home ? undefined : environment, tenant: tenant.trim() || undefined });
    onClose();
  };
  return (
    <FormDialog
      title="Switch environment or tenant"
      description="Runs, metrics, review, agents and what is live all follow, in this tab."
      action="Switch"
      onSubmit={submit}
      onClose={onClose}
    >
      {error && <Notice tone="bad">{error.message}</Notice>}
      <SelectField
        label="Environment"
        hint={
          data &&
          environments.size === 1 &&
          'To start another, give a version a label such as “staging”, under History.'
        }
        options={[...environments].map((name) => [name, name])}
        value={environment}
        onChange={setEnvironment}
      />
      <TextField
        label="Tenant"
        placeholder="All tenants"
        hint={data?.tenants.length ? `Such as ${data.tenants.slice(0, 3).join(', ')}.` : 'A customer that calls name.'}
        list={tenants}
        value={tenant}
        onChange={setTenant}
      />
      <datalist id={tenants}>
        {data?.tenants.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </FormDialog>
  );
}

/** Above every page, unless all of production is shown. */
export function ScopeBar(): ReactNode {
  const { environment, tenant } = useScope();
  const switchTo = useSwitchScope();
  const { label: home = PRODUCTION } = useMe();
  const { pathname } = useLocation();
  if (environment === PRODUCTION && !tenant) return null;
  return (
    <div className="scope-bar" data-tone="accent" role="status">
      <Layers />
      <span className="grow">
        You are in <strong>{environment}</strong>
        {tenant && (
          <>
            , for the tenant <strong>{tenant}</strong>
          </>
        )}
        . {UNSCOPED.test(pathname) && 'What is below does not follow that choice.'}
      </span>
      {(tenant || environment !== home) && (
        <Button variant="quiet" onClick={() => switchTo({})}>
          Back to {tenant && 'all of '}
          {home}
        </Button>
      )}
    </div>
  );
}
