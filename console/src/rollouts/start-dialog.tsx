import { type ReactNode, useState } from 'react';
import { liveVersion, type PromptEntry, type PromptVersion, useRead, useWrite } from '../api/index.js';
import { SafetyCheck, useSafetyChecks } from '../releases/index.js';
import { Badge, Checkbox, FormDialog, Section, SelectField, TextField, toast } from '../ui/index.js';
import { HOUR, metricName, SIGNALS } from '../wording/index.js';
import { GuardrailsField } from './guardrails-field.js';
import { ShareField } from './share-field.js';
import { useVersionsToTry } from './versions-to-try.js';

interface Props {
  entry: PromptEntry;
  candidates: readonly PromptVersion[];
  onClose(): void;
}

const OTHER = '';
const WAITS = [
  ['0', 'Count it at once'],
  ['1', 'An hour'],
  ['24', 'A day'],
  ['168', 'A week'],
] as const;

export function StartDialog({ entry, candidates, onClose }: Props): ReactNode {
  const { name } = entry;
  const { turnedDown, suggested } = useVersionsToTry(entry, candidates);
  const [versions = suggested ? [suggested] : [], setVersions] = useState<number[]>();
  const [share, setShare] = useState('10');
  const [picked, setPicked] = useState<string>();
  const [typedMetric, setTypedMetric] = useState('');
  const [chosen, setGuarded] = useState<string[]>();
  const [wait, setWait] = useState('24');
  const [auto, setAuto] = useState(true);
  const checks = useSafetyChecks(versions.map((version) => ({ name, version })));
  const start = useWrite('POST /rollouts/start', () => {
    toast(versions.length > 1 ? `${versions.length} versions are on trial` : `Version ${versions[0]} is on trial`);
    onClose();
  });

  const measured = useRead('GET /stats', { name }).data?.versions ?? [];
  const feedback = [...new Set(measured.flatMap((stats) => Object.keys(stats.feedback)))];
  const metrics = [...new Set([...feedback, ...SIGNALS.keys()])];
  // An agent may bring the format. Answers that were repaired or asked for again show that one did.
  const hasFormat = liveVersion(entry)?.output || measured.some((it) => it.repaired.estimate || it.retries.estimate);
  const choice = picked ?? feedback[0] ?? (hasFormat ? 'valid' : 'failure');
  // A vaguer answer has fewer unsupported details, so that can only be a guardrail.
  const goals = metrics.filter((it) => it !== 'ungrounded');
  const metric = choice || typedMetric.trim();
  const guarded = chosen ?? ['failure', 'aborted', 'latency', 'cost', ...feedback];
  const guardrails = guarded.filter((it) => it !== metric);

  return (
    <FormDialog
      size="wide"
      title="Start a rollout"
      description="A share of callers gets the new version, and the rest stay on the live one."
      action="Start the rollout"
      write={start}
      disabled={checks.length === 0 || !checks.every(({ cleared }) => cleared)}
      onSubmit={() =>
        start.mutate({
          name,
          versions,
          metric,
          // What was left alone is left to the defaults, which also guard feedback that has yet to arrive.
          guardrails: chosen && guardrails,
          auto: auto ? undefined : false,
          share: Number(share) / 100,
          feedbackWindow: Number(wait) * HOUR,
          expectedVersion: checks[0]?.terms.expectedVersion,
          force: checks.some(({ terms }) => terms.force),
        })
      }
      onClose={onClose}
    >
      <fieldset className="choices listed">
        <legend>Versions to try</legend>
        {candidates.toReversed().map(({ version, note }) => (
          <Checkbox
            key={version}
            checked={versions.includes(version)}
            onChange={(on) =>
              setVersions(on ? [...versions, version].sort((a, b) => a - b) : versions.filter((it) => it !== version))
            }
          >
            Version {version} {note && <span className="muted">· {note}</span>}{' '}
            {turnedDown(version) && <Badge tone="warn">Turned down before</Badge>}
          </Checkbox>
        ))}
      </fieldset>
      {versions.length > 1 && <p className="hint">They split the share evenly, so a verdict takes more traffic.</p>}
      <div className="columns halves">
        <ShareField value={share} onChange={setShare} />
        <SelectField
          label="Metric: what should improve"
          value={choice}
          hint={
            !hasFormat &&
            feedback.length === 0 &&
            'Nothing measures how good this prompt’s answers are yet. Set up a judge, or start a shadow and pick between them.'
          }
          options={[...goals.map((it) => [it, metricName(it)] as const), [OTHER, 'Other feedback…']]}
          onChange={setPicked}
        />
        {choice === OTHER && (
          <TextField label="Name of the feedback" required value={typedMetric} onChange={setTypedMetric} />
        )}
        {[metric, ...guardrails].some((it) => !SIGNALS.has(it)) && (
          <SelectField label="How long feedback may take" value={wait} options={WAITS} onChange={setWait} />
        )}
      </div>
      <GuardrailsField metrics={metrics} goal={metric} value={guarded} nameOf={metricName} onChange={setGuarded} />
      <Checkbox checked={auto} onChange={setAuto}>
        Release a winner, and roll back a harmful version, without asking
      </Checkbox>
      {checks.map((check, index) => (
        <Section key={versions[index]} title={`Version ${versions[index]}`}>
          <SafetyCheck entry={entry} check={check} refused={start.isError} />
        </Section>
      ))}
    </FormDialog>
  );
}
