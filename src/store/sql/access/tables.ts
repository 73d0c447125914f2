import type { Generated } from 'kysely';
import type { PassKind, Role } from '../../key-store.js';

export interface AccessTables {
  cuecard_keys: KeysTable;
  cuecard_passes: { hash: string; kind: PassKind; key_id: string; expires_at: number };
  cuecard_processes: {
    id: string;
    /** Empty for a server. */
    key_name: string;
    host: string;
    pid: number;
    revision: number;
    started_at: number;
    seen_at: number;
  };
}

export interface KeysTable {
  position: Generated<number>;
  id: string;
  name: string;
  role: Role;
  hash: string;
  hint: string;
  created_at: string;
  created_by: string;
  revoked_at: string | null;
  revoked_by: string | null;
}
