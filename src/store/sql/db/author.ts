import { userInfo } from 'node:os';
import type { Authorship } from '../../../contract/index.js';

/** Who makes a change and why, and the release that it is part of. */
export interface Author {
  actor: string;
  note?: string;
  release?: string;
}

export function authorOf({ actor, note }: Authorship): Author {
  return { actor: actor ?? systemUser(), note };
}

function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // Containers often run under an id that has no account.
    return 'unknown';
  }
}
