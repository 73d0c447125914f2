import { type UseQueryResult, useQueries } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { numberedVersion, type PromotionPreview, type PromptEntry, readOptions, useIsAdmin } from '../api/index.js';
import { Changes } from '../diff/index.js';
import { Checkbox, Loaded, Notice } from '../ui/index.js';
import { Findings } from './findings.js';

export interface Check {
  preview: UseQueryResult<PromotionPreview>;
  /** The check found nothing, or an admin has accepted what it found. */
  cleared: boolean;
  /** Ties a promotion to what was shown: it is refused if the label has moved since. */
  terms: { expectedVersion: number; force?: true };
  accept(accepted: boolean): void;
}

type Promotion = { name: string; version: number; label?: string };

export function useSafetyCheck(promotion: Promotion): Check {
  return useSafetyChecks([promotion])[0] as Check;
}

export function useSafetyChecks(promotions: readonly Promotion[]): Check[] {
  const previews = useQueries({
    queries: promotions.map((promotion) => ({
      ...readOptions('GET /prompts/preview-promotion', promotion),
      gcTime: 0,
    })),
  });
  const [accepted, setAccepted] = useState<string[]>([]);
  return previews.map((preview) => {
    const risks = JSON.stringify([preview.data?.version, preview.data?.risks]);
    const forced = accepted.includes(risks);
    return {
      preview,
      cleared: forced || preview.data?.risks.length === 0,
      terms: { expectedVersion: preview.data?.previous ?? 0, force: forced || undefined },
      accept: (yes) => setAccepted(yes ? [...accepted, risks] : accepted.filter((other) => other !== risks)),
    };
  });
}

/** What moving a label would risk, and what it would change. */
export function SafetyCheck({
  entry,
  check: { preview, cleared, accept },
  refused,
}: {
  entry: PromptEntry;
  check: Check;
  /** The change was tried and refused, so that a pass would mislead. */
  refused?: boolean;
}): ReactNode {
  const isAdmin = useIsAdmin();
  if (preview.error) return <Notice tone="bad">{preview.error.message}</Notice>;
  return (
    <Loaded query={preview}>
      {({ risks, safety, endsRollout, previous, version }) => {
        const next = numberedVersion(entry, version ?? undefined);
        return (
          <>
            {(risks.length > 0 || !refused) && (
              <Findings safety={safety}>
                {risks.length > 0 && isAdmin && (
                  <Checkbox checked={cleared} onChange={accept}>
                    I understand the risks, and want to go ahead
                  </Checkbox>
                )}
              </Findings>
            )}
            {endsRollout && <Notice tone="warn">This ends the rollout that is running.</Notice>}
            <p className="muted">
              {previous
                ? `Changes from version ${previous} to version ${version}`
                : `All of version ${version} is new here`}
            </p>
            {next && <Changes from={numberedVersion(entry, previous ?? undefined)} to={next} />}
          </>
        );
      }}
    </Loaded>
  );
}
