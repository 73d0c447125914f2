import { AccessError } from '../../core/index.js';
import type { AccessKey, Role } from '../../store/index.js';

export type KeyHolder = Pick<AccessKey, 'name' | 'role'>;

const RANKS: Record<Role, number> = { app: 1, editor: 2, admin: 3 };

export function hasRole(caller: KeyHolder, role: Role): boolean {
  return RANKS[caller.role] >= RANKS[role];
}

/** `action` completes "Only an admin key may …". */
export function requireRole(caller: KeyHolder, role: Role, action: string): void {
  if (hasRole(caller, role)) return;
  const who = role === 'editor' ? 'editor or admin' : role;
  throw new AccessError(
    'forbidden',
    `Only an ${who} key may ${action}. The key "${caller.name}" is an ${caller.role} key.`,
  );
}
