import { type ReactNode, useState } from 'react';
import { type PromptEntry, type PromptVersion, useRead, useWrite } from '../api/index.js';
import { SafetyCheck, useSafetyChecks } from '../releases/index.js';
import { Checkbox, FormDialog, Notice, SelectField, toast } from '../ui/index.js';
import { GuardrailsField } from './guardrails-field.js';
import { ShareField } from './share-field.js';
import { goalName, PREFERENCE } from './verdicts.js';
import { useVersionsToTry } from './versions-to-try.js';

interface Props {
  entry: PromptEntry;
  candidates: readonly PromptVersion[];
  /** The version that a link asked for. */
  asked?: number;
  onClose(): void;
}

export function ShadowDialog({ entry, candidates, asked, onClose }: Props): ReactNode {
  const { name } = entry;
  const { turnedDown, suggested } = useVersionsToTry(entry, candidates);
  const [picked = asked ?? suggested, setPicked] = useState<number>();
  const version = candidates.find((it) => it.version === picked)?.version;
  const [metric, setMetric] = useState(PREFERENCE);
  const [share, setShare] = useState('100');
  const [chosen, setGuarded] = useState<string[]>();
  const [auto, setAuto] = useState(true);
  const [check] = useSafetyChecks(version ? [{ name, version }] : []);
  const start = useWrite('POST /rollouts/start', () => {
    toast(`Version ${version} is running as a shadow`);
    onClose();
  });

  const scorers = useRead('GET /scorers', { prompt: name }).data?.items.map((it) => it.name) ?? [];
  const hasFormat = candidates.some((it) => it.version === version && it.output);
  const goals = [PREFERENCE, ...scorers, ...(hasFormat ? ['valid'] : []), 'failure', 'cost'];
  const guardable = ['failure', 'cost', ...scorers];
  const guarded = chosen ?? guardable;
  const nameOf = (it: string): string => goalName({ shadow: true }, it);

  return (
    <FormDialog
      size="wide"
      title="Start a shadow"
      description="The new version answers real calls a second time, and no caller sees it. Each costs one more model call."
      action="Start the shadow"
      write={start}
      disabled={!check?.cleared}
      onSubmit={() =>
        start.mutate({
          name,
          version,
          shadow: true,
          metric,
          guardrails: chosen,
          share: Number(share) / 100,
          auto: auto ? undefined : false,
          ...check?.terms,
        })
      }
      onClose={onClose}
    >
      <div className="columns halves">
        <SelectField
          label="Version to try"
          value={version ?? ''}
          options={[
            ...(version ? [] : [['', 'Choose a version'] as const]),
            ...candidates
              .toReversed()
              .map((it) => [String(it.version), `Version ${it.version}${it.note ? ` · ${it.note}` : ''}`] as const),
          ]}
          onChange={(next) => setPicked(Number(next))}
        />
        <ShareField shadow value={share} onChange={setShare} />
      </div>
      {version && turnedDown(version) && <Notice tone="warn">Version {version} was turned down before.</Notice>}
      <SelectField
        label="Metric: what should improve"
        hint={
          metric === PREFERENCE &&
          'Where the two answers differ, you pick the better one without knowing whose it is. It takes at least nine picks.'
        }
        value={metric}
        options={goals.map((it) => [it, nameOf(it)])}
        onChange={setMetric}
      />
      <GuardrailsField metrics={guardable} goal={metric} value={guarded} nameOf={nameOf} onChange={setGuarded} />
      {metric !== 'failure' && guarded.includes('failure') && (
        <p className="hint">
          Showing that failures have not risen takes calls from at least 122 users or conversations.
        </p>
      )}
      <Checkbox checked={auto} onChange={setAuto}>
        Release it if it wins, and end the shadow if it loses, without asking
      </Checkbox>
      {check && <SafetyCheck entry={entry} check={check} refused={start.isError} />}
    </FormDialog>
  );
}
