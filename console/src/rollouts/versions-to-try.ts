import { useState } from 'react';
import { liveVersion, type PromptEntry, type PromptVersion, useRead } from '../api/index.js';
import { useStandings } from '../releases/index.js';

interface VersionsToTry {
  /** Whether it lost a rollout, or was rolled back. */
  turnedDown(version: number): boolean;
  /** The version to preselect: the newest, if it is newer than the live one and was never turned down. */
  suggested: number | undefined;
}

export function useVersionsToTry(entry: PromptEntry, candidates: readonly PromptVersion[]): VersionsToTry {
  const standings = useStandings(entry);
  const log = useRead('GET /log', { name: entry.name, limit: 200 }).data?.items;
  // One that is saved while the dialog is open must not take the place of the one that was shown.
  const [newest = 0] = useState(candidates.at(-1)?.version);
  const turnedDown = (version: number): boolean =>
    Boolean(standings?.lost(version) || log?.some((it) => it.action === 'rollback' && it.previous === version));
  const isNew = newest > (liveVersion(entry)?.version ?? 0);
  return { turnedDown, suggested: standings && log && isNew && !turnedDown(newest) ? newest : undefined };
}
