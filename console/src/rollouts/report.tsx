import { CircleStop, Columns2, SlidersHorizontal } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import {
  type ArmReport,
  inConsoleWords,
  type MetricReport,
  pathTo,
  promptPath,
  type RolloutReport,
  useIsAdmin,
} from '../api/index.js';
import { Badge, Button, type Column, Facts, LinkButton, Section, Table, Time } from '../ui/index.js';
import { count, dollars, fullTime, percent, SIGNALS, whole } from '../wording/index.js';
import { DifferenceChart } from './difference-chart.js';
import { ShareDialog, StopDialog } from './steer-dialogs.js';
import {
  challengersOf,
  formatDifference,
  formatMean,
  goalName,
  headlineOf,
  isPicking,
  READINGS,
  VERDICTS,
  waitingOf,
} from './verdicts.js';

export function Report({ report, action }: { report: RolloutReport; action: ReactNode }): ReactNode {
  const isAdmin = useIsAdmin();
  const [dialog, setDialog] = useState<'share' | 'stop'>();
  const close = (): void => setDialog(undefined);
  const [headline, tone] = headlineOf(report);
  const [control, ...challengers] = report.arms;
  const { shadow } = report;
  const running = report.state === 'running';

  return (
    <>
      <Section
        title={`${challengersOf(report)} against v${report.control}`}
        hint={`A unit is one user or conversation. ${shadow ? 'In a shadow, every unit gets the live version, and a worker asks the new one again.' : 'It always gets the same version.'}`}
        actions={
          <>
            <LinkButton to={pathTo('/runs', { rollout: report.id })}>See its runs</LinkButton>
            {running && isAdmin && (
              <Button icon={SlidersHorizontal} onClick={() => setDialog('share')}>
                Change the share
              </Button>
            )}
            {running && isAdmin && (
              <Button icon={CircleStop} onClick={() => setDialog('stop')}>
                Stop
              </Button>
            )}
            {action}
          </>
        }
      >
        <div className="verdict row" data-tone={tone}>
          <div className="verdict-text">
            <h2>{headline}</h2>
            <p>{inConsoleWords(report.summary)}</p>
          </div>
          {isPicking(report) && (
            <LinkButton
              variant={shadow?.toJudge ? 'primary' : 'plain'}
              icon={Columns2}
              to={promptPath(report.name, 'rollout', { id: report.id, compare: 1 })}
            >
              Compare the answers
            </LinkButton>
          )}
        </div>
        <Facts
          layout="tiles"
          facts={[
            [shadow ? 'Share mirrored' : 'Share on trial', percent(report.share)],
            ['Units measured', whole(report.units)],
            ['Calls compared', shadow && whole(shadow.compared)],
            ['Calls waiting', shadow?.waiting ? whole(shadow.waiting) : null],
            ['Pairs to pick from', shadow?.toJudge ? whole(shadow.toJudge) : null],
            ['Worker’s cost', shadow?.cost ? dollars(shadow.cost) : null],
            ['Waiting for', waitingOf(report)],
            ['Until', report.waiting?.until && <Day at={report.waiting.until} />],
            ['Started', <Time key="started" at={report.startedAt} />],
            ['Ended', report.endedAt && <Time at={report.endedAt} />],
          ]}
        />
      </Section>
      <DifferenceChart report={report} />
      {control &&
        challengers.map((arm) => (
          <Section
            key={arm.version}
            title={`Version ${arm.version}${arm.dropped ? ' (dropped)' : ''}, metric by metric`}
            hint={`To be released it must win on the metric, and be shown safe on every guardrail.${describeWindow(report)}`}
          >
            <Table
              framed
              label={`Version ${arm.version}`}
              rows={arm.metrics}
              columns={metricColumns(report, control, arm)}
            />
          </Section>
        ))}
      {dialog === 'share' && <ShareDialog rollout={report} onClose={close} />}
      {dialog === 'stop' && <StopDialog rollout={report} onClose={close} />}
    </>
  );
}

function describeWindow({ feedbackUntil }: RolloutReport): string {
  if (!feedbackUntil) return '';
  return ` The feedback window of its latest units ${feedbackUntil > Date.now() ? 'ends' : 'ended'} on ${fullTime(feedbackUntil)}.`;
}

function Day({ at }: { at: number }): ReactNode {
  return (
    <span title={fullTime(at)}>{new Date(at).toLocaleDateString(undefined, { month: 'short', day: 'numeric' })}</span>
  );
}

function metricColumns(report: RolloutReport, control: ArmReport, arm: ArmReport): Column<MetricReport>[] {
  const ofControl = (metric: string): MetricReport | undefined => control.metrics.find((it) => it.metric === metric);
  return [
    {
      title: 'Metric',
      kind: 'lead',
      cell: ({ metric, role, kind, n }) => (
        <>
          {goalName(report, metric)}
          <span className="hint clip">
            {role === 'primary' ? 'Metric' : 'Guardrail'}
            {READINGS[kind]}
          </span>
          {!SIGNALS.has(metric) && kind === 'scores' && (
            <p className="hint">
              From {whole(n)} of {count(arm.units, 'unit')} on v{arm.version}, and {whole(ofControl(metric)?.n ?? 0)} of{' '}
              {whole(control.units)} on v{control.version}
            </p>
          )}
        </>
      ),
    },
    {
      title: `v${control.version} · ${whole(control.units)} units`,
      kind: 'number',
      minor: true,
      cell: (row) => formatMean({ ...row, mean: ofControl(row.metric)?.mean ?? null }),
    },
    { title: `v${arm.version} · ${whole(arm.units)} units`, kind: 'number', minor: true, cell: formatMean },
    {
      title: 'Difference',
      kind: 'number',
      cell: (row) => (
        <>
          {formatDifference(row, row.difference)}
          {row.low !== null && (
            <span className="hint clip">
              {formatDifference(row, row.low)} to {formatDifference(row, row.high)}
            </span>
          )}
        </>
      ),
    },
    {
      title: 'Verdict',
      cell({ verdict }) {
        const [label, tone] = VERDICTS[verdict ?? 'unknown'];
        return <Badge tone={tone}>{verdict === 'open' && report.state !== 'running' ? 'Undecided' : label}</Badge>;
      },
    },
  ];
}
