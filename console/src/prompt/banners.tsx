import { useIsMutating } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useMatch } from 'react-router';
import { liveVersion, type PromptEntry, promptPath, useRead } from '../api/index.js';
import type { Draft } from '../draft/index.js';
import { RequestDialog } from '../releases/index.js';
import { useScope } from '../scope/index.js';
import { Button, LinkButton, Notice } from '../ui/index.js';
import { count, isPartial } from '../wording/index.js';
import { MergeDialog, missedTitle } from './merge-dialog.js';

function PromptsBehind({ name }: { name: string }): ReactNode {
  const { data } = useRead('GET /prompts/includers', { name, label: useScope().environment });
  const behind = data?.prompts.filter((prompt) => prompt.behind).length;
  if (useMatch('/prompt/included') || !behind) return null;
  return (
    <Notice tone="warn" action={<LinkButton to={promptPath(name, 'included')}>See which</LinkButton>}>
      The live text has not reached {count(behind, 'prompt')} that {behind === 1 ? 'includes' : 'include'} it.
    </Notice>
  );
}

/** What anyone working on this prompt has to know first. */
export function Banners({ entry, draft }: { entry: PromptEntry; draft: Draft }): ReactNode {
  const [merging, setMerging] = useState(false);
  const [deciding, setDeciding] = useState<string>();
  const requests =
    useRead(
      'GET /release-requests',
      { name: entry.name, state: 'open', limit: 3 },
      { enabled: entry.versions.length > 0 },
    ).data?.items ?? [];
  const saving = useIsMutating({ mutationKey: ['POST /prompts/save'] }) > 0;
  const request = requests.find(({ id }) => id === deciding);
  const broken = [liveVersion(entry), entry.versions.at(-1)].find((version) => version?.problem);

  return (
    <div className="banners stack tight">
      {draft.missed.length > 0 && !saving && (
        <Notice
          tone="warn"
          title={missedTitle(draft)}
          action={<Button onClick={() => setMerging(true)}>See their changes</Button>}
        >
          Your draft is safe. Bring their changes into it before you save.
        </Notice>
      )}
      {draft.volatile && (
        <Notice tone="warn">
          This browser has no room to keep your draft. Save it before you close or reload the page.
        </Notice>
      )}
      {broken && (
        <Notice tone="bad" title={`Version ${broken.version} cannot be used`}>
          {broken.problem?.message}
        </Notice>
      )}
      {isPartial(entry.name) && entry.versions.length > 0 && <PromptsBehind name={entry.name} />}
      {requests.map(({ id, requestedBy, version }) => (
        <Notice key={id} tone="accent" action={<Button onClick={() => setDeciding(id)}>See the request</Button>}>
          {requestedBy} has asked to release version {version}.
        </Notice>
      ))}
      {merging && <MergeDialog entry={entry} draft={draft} onClose={() => setMerging(false)} />}
      {request && <RequestDialog request={request} onClose={() => setDeciding(undefined)} />}
    </div>
  );
}
