import type { UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { numberedVersion, type PromotionPreview, type PromptEntry, useIsAdmin, useRead } from '../api/index.js';
import { Changes } from '../diff/index.js';
import { Checkbox, Loaded, Notice } from '../ui/index.js';

export interface Check {
  preview: UseQueryResult<PromotionPreview>;
  /** The check found nothing, or an admin has accepted what it found. */
  cleared: boolean;
  /** Ties a promotion to what was shown: it is refused if the label has moved since. */
  terms: { expectedVersion: number; force?: true };
  accept(accepted: boolean): void;
}

export function useSafetyCheck(promotion: { name: string; version: number; label?: string }): Check {
  const preview = useRead('GET /prompts/preview-promotion', promotion, { gcTime: 0 });
  const risks = JSON.stringify(preview.data?.risks);
  const [accepted, setAccepted] = useState('[]');
  const safe = preview.data?.risks.length === 0;
  return {
    preview,
    cleared: safe || risks === accepted,
    terms: { expectedVersion: preview.data?.previous ?? 0, force: (!safe && risks === accepted) || undefined },
    accept: (yes) => setAccepted(yes ? risks : '[]'),
  };
}

/** What moving a label would risk, and what it would change. */
export function SafetyCheck({
  entry,
  check: { preview, cleared, accept },
}: {
  entry: PromptEntry;
  check: Check;
}): ReactNode {
  const isAdmin = useIsAdmin();
  if (preview.error) return <Notice tone="bad">{preview.error.message}</Notice>;
  return (
    <Loaded query={preview}>
      {({ risks, endsRollout, previous, version }) => {
        const next = numberedVersion(entry, version ?? undefined);
        return (
          <>
            {risks.length === 0 ? (
              <Notice tone="good" title="Safety check passed">
                Its variables and answer format fit the applications that use this prompt.
              </Notice>
            ) : (
              <Notice tone="warn" title="This could break the applications that use it">
                <ul className="bullets">
                  {risks.map((risk) => (
                    <li key={risk}>{risk}</li>
                  ))}
                </ul>
              </Notice>
            )}
            {risks.length > 0 && isAdmin && (
              <Checkbox checked={cleared} onChange={accept}>
                I understand the risks, and want to go ahead
              </Checkbox>
            )}
            {endsRollout && <Notice tone="warn">This ends the rollout that is running.</Notice>}
            <p className="muted">
              {previous
                ? `Changes from version ${previous} (left) to version ${version} (right)`
                : `All of version ${version} is new here`}
            </p>
            {next && <Changes from={numberedVersion(entry, previous ?? undefined)} to={next} />}
          </>
        );
      }}
    </Loaded>
  );
}
