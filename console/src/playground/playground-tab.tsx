import { Play, Plus } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useMemo, useRef, useState } from 'react';
import { useOutletContext } from 'react-router';
import {
  liveVersion,
  numberedVersion,
  type PromptContent,
  type PromptEntry,
  type StoredRun,
  useRead,
} from '../api/index.js';
import { MOD, useHotkeys, useSettled, useView } from '../browser/index.js';
import { TemplateEditor } from '../code/index.js';
import { useDraft } from '../draft/index.js';
import { pinPartial, usePinning } from '../editor/index.js';
import { TrialFields, trialOf, useTrial, variablesOf } from '../trial/index.js';
import { Button, Notice, Section, TextField } from '../ui/index.js';
import { ReplyCard } from './reply-card.js';

const MOST_VERSIONS = 3;

export function PlaygroundTab(): ReactNode {
  const entry = useOutletContext<PromptEntry>();
  const draft = useDraft(entry);
  usePinning(entry, draft);
  const state = useTrial(entry.name);
  const { trial, call, change } = state;
  const [view, setView] = useView();
  const [round, setRound] = useState(0);
  // Each version has a card of its own, so the focus has to follow a pick to the new card.
  const [picked, setPicked] = useState<number>();

  const recorded = useRead('GET /runs/get', { id: view.run ?? '' }, { enabled: Boolean(view.run) });
  const adopt = useEffectEvent((run: StoredRun) => {
    change(trialOf(run, [numberedVersion(entry, run.prompt?.version)?.model].flat()[0]));
    setView({ run: undefined, with: run.prompt?.version || undefined });
  });
  useEffect(() => void (recorded.data && adopt(recorded.data)), [recorded.data]);

  const active = entry.versions
    .filter((version) => version.active)
    .map(({ version }) => version)
    .reverse();
  const compared = [...new Set(view.with?.split(',').map(Number) ?? [liveVersion(entry)?.version ?? 0])]
    .filter((it) => active.includes(it))
    .slice(0, MOST_VERSIONS);
  const compare = (versions: number[]): void => setView({ with: versions.join() || 'none' });
  const spare = active.find((version) => !compared.includes(version));

  const settled = useSettled(draft.prompt, 300);
  const variables = useMemo(() => (settled ? variablesOf(settled as PromptContent) : []), [settled]);
  const ready = Boolean(call && draft.prompt);
  const replies = useRef<HTMLDivElement>(null);
  const run = async (): Promise<void> => {
    if (!ready) return;
    await pinPartial(entry, draft);
    setRound((last) => last + 1);
    replies.current?.scrollIntoView({ block: 'nearest' });
  };
  useHotkeys({ 'mod+enter': run });
  const otherModel =
    call?.model !== undefined && draft.prompt?.model !== undefined && call.model !== draft.prompt.model;

  return (
    <div className="pad stack">
      {recorded.error && <Notice tone="bad">{recorded.error.message}</Notice>}
      <div className="columns bench">
        <div className="card editor-pane">
          <h2 className="card-head">Your draft’s template</h2>
          <TemplateEditor draft={draft} />
        </div>
        <TrialFields state={state} variables={variables}>
          <TextField
            label="Model for this test"
            placeholder="The usual one"
            value={trial.model}
            onChange={(model) => change({ model })}
          />
        </TrialFields>
      </div>
      <Section
        title="Replies"
        hint="Tests here stay out of the metrics. Saving stores exactly the draft that runs."
        actions={
          <>
            {spare && compared.length < MOST_VERSIONS && (
              <Button icon={Plus} onClick={() => compare([...compared, spare])}>
                Add a version
              </Button>
            )}
            <Button variant="primary" icon={Play} keys={`${MOD} ↵`} disabled={!ready} onClick={run}>
              Run
            </Button>
          </>
        }
      >
        {draft.problem && <Notice tone="bad">{draft.problem}</Notice>}
        {otherModel && (
          <Notice
            tone="warn"
            action={<Button onClick={() => draft.edit({ model: trial.model.trim() })}>Use it in the draft</Button>}
          >
            You are testing on {call.model}, but the draft would be saved with {draft.form.model}.
          </Notice>
        )}
        <div className="columns replies" ref={replies}>
          <ReplyCard entry={entry} state={state} round={round} draft={draft.prompt} />
          {compared.map((version, index) => (
            <ReplyCard
              key={version}
              entry={entry}
              state={state}
              round={round}
              version={version}
              others={compared.toSpliced(index, 1)}
              focused={version === picked}
              onPick={(next) => {
                setPicked(next);
                compare(next ? compared.with(index, next) : compared.toSpliced(index, 1));
              }}
            />
          ))}
        </div>
      </Section>
    </div>
  );
}
