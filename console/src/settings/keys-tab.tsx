import { KeyRound, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type AccessKey, useIsAdmin, useMe, usePages, useRead, useWrite } from '../api/index.js';
import {
  Badge,
  Button,
  type Column,
  Empty,
  FormDialog,
  Notice,
  PagedTable,
  Section,
  Time,
  toast,
} from '../ui/index.js';
import { NewKeyDialog, ROLES } from './new-key-dialog.js';

export function KeysTab(): ReactNode {
  return useIsAdmin() ? (
    <Keys />
  ) : (
    <Empty icon={KeyRound} title="Keys are managed by admins">
      Ask an admin if you need a new key, or have lost yours.
    </Empty>
  );
}

function Keys(): ReactNode {
  const [creating, setCreating] = useState(false);
  const [revoking, setRevoking] = useState<AccessKey>();
  const columns: Column<AccessKey>[] = [
    {
      title: 'Name',
      kind: 'fill',
      cell: ({ name, hint }) => (
        <>
          {name}
          <span className="hint mono clip">{hint && `${hint}…`}</span>
        </>
      ),
    },
    { title: 'Role', cell: ({ role, environment }) => ROLES[role].label + (environment ? `, ${environment}` : '') },
    {
      title: 'Made',
      minor: true,
      cell: ({ createdAt, createdBy }) => (
        <span className="muted">
          <Time at={createdAt} /> by {createdBy}
        </span>
      ),
    },
    {
      title: 'Actions',
      kind: 'action',
      cell: (key) =>
        key.revokedAt ? (
          <Badge>Revoked</Badge>
        ) : (
          <Button aria-label={`Revoke ${key.name}`} onClick={() => setRevoking(key)}>
            Revoke
          </Button>
        ),
    },
  ];
  return (
    <Section
      title="Keys"
      hint="Give each person and each application a key of its own. The change log shows its name."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
          New key
        </Button>
      }
    >
      <PagedTable framed label="Keys" list={usePages('GET /keys', {})} columns={columns} empty={null} />
      {creating && <NewKeyDialog onClose={() => setCreating(false)} />}
      {revoking && <RevokeDialog target={revoking} onClose={() => setRevoking(undefined)} />}
    </Section>
  );
}

function RevokeDialog({ target: { id, name, role }, onClose }: { target: AccessKey; onClose(): void }): ReactNode {
  const isOwn = useMe().id === id;
  const keys = useRead('GET /keys', { limit: 1000 }, { gcTime: 0 });
  const isLast =
    role === 'admin' &&
    keys.data?.next === null &&
    !keys.data.items.some((other) => other.id !== id && other.role === 'admin' && !other.revokedAt);
  const revoke = useWrite('POST /keys/revoke', () => {
    toast(`Revoked “${name}”`);
    onClose();
  });
  return (
    <FormDialog
      danger
      title={`Revoke “${name}”?`}
      description="Whoever uses it loses access at once. This cannot be undone."
      action="Revoke the key"
      write={{ isPending: revoke.isPending, error: revoke.error ?? keys.error }}
      disabled={role === 'admin' && (!keys.data || isLast)}
      onSubmit={() => revoke.mutate({ id })}
      onClose={onClose}
    >
      {isLast && (
        <Notice tone="bad" title="This is the last admin key">
          Without one, nobody could release, roll back or make keys here. Make another admin key first.
        </Notice>
      )}
      {isOwn && !isLast && <Notice tone="warn">You are signed in with this key, and will be signed out.</Notice>}
    </FormDialog>
  );
}
