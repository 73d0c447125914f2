import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { type EvalComparison, type EvalReport, type EvalVersion, useRead } from '../api/index.js';
import { type Column, Loaded, Notice, Page, Section, Table } from '../ui/index.js';
import { count, dollars, duration, percent, sentence, signed, timeAgo, whole } from '../wording/index.js';
import { EvalRows } from './eval-rows.js';
import { VERDICTS } from './verdicts.js';

const COLUMNS: Column<EvalVersion>[] = [
  {
    title: 'Version',
    kind: 'fill',
    cell: ({ ref, model }) => (
      <>
        {ref}
        <span className="hint clip">{model}</span>
      </>
    ),
  },
  {
    title: 'Score',
    kind: 'number',
    cell: ({ score, low, high }) => (
      <>
        <strong>{percent(score)}</strong>
        <span className="hint clip">
          {percent(low)} to {percent(high)}
        </span>
      </>
    ),
  },
  { title: 'Failed calls', kind: 'number', cell: ({ failed }) => whole(failed) },
  { title: 'Response time', kind: 'number', minor: true, cell: ({ latencyMs }) => duration(latencyMs?.p50) },
  { title: 'Cost', kind: 'number', minor: true, cell: ({ cost }) => dollars(cost) },
];

export function EvalPage(): ReactNode {
  const { id = '' } = useParams();
  const query = useRead('GET /evals/get', { id });
  return (
    <Page title={query.data?.versions[0]?.name ?? 'Eval'} trail={[['Evals', '/evals']]}>
      <Loaded query={query}>{(report) => <Findings report={report} />}</Loaded>
    </Page>
  );
}

function Findings({ report }: { report: EvalReport }): ReactNode {
  const { comparisons, warnings, versions, data, scorer, createdBy, createdAt } = report;
  return (
    <div className="pad measure stack loose">
      <div className="stack tight">
        {comparisons.map((comparison) => (
          <Verdict key={comparison.candidate} {...comparison} />
        ))}
        {warnings.map((warning) => (
          <Notice key={warning} tone="warn">
            {warning}
          </Notice>
        ))}
      </div>
      <Section title="Scores" hint={`Cases: ${data}. ${sentence(scorer)}. Run by ${createdBy} ${timeAgo(createdAt)}.`}>
        <Table framed label="Scores" rows={versions} columns={COLUMNS} />
      </Section>
      <Slices versions={versions} />
      <EvalRows report={report} />
    </div>
  );
}

function Slices({ versions }: { versions: EvalVersion[] }): ReactNode {
  const groups = versions[0]?.slices;
  if (!groups) return null;
  const columns: Column<(typeof groups)[number]>[] = [
    { title: 'Group', kind: 'lead', cell: ({ value }) => value },
    { title: 'Rows', kind: 'number', cell: ({ rows }) => whole(rows) },
  ];
  for (const { ref, slices } of versions) {
    const scores = new Map(slices?.map(({ value, score }) => [value, score]));
    columns.push({ title: ref, kind: 'number', cell: ({ value }) => percent(scores.get(value)) });
  }
  return (
    <Section title="By group">
      <Table framed label="Scores by group" rows={groups} columns={columns} />
    </Section>
  );
}

function Verdict({
  baseline,
  candidate,
  verdict,
  difference,
  low,
  high,
  improved,
  regressed,
}: EvalComparison): ReactNode {
  const points = (value: number): string => signed(value * 100);
  const bounded = low !== null && high !== null;
  return (
    <div className="verdict" data-tone={VERDICTS[verdict].tone}>
      <h2>
        {candidate} {VERDICTS[verdict].verb} {baseline}
      </h2>
      <p>
        It did better on {count(improved, 'case')} and worse on {whole(regressed)}. The score moved by{' '}
        {points(difference)} points
        {verdict === 'no-difference' && ', which could be chance'}.
        {bounded && ` The true change very likely lies between ${points(low)} and ${points(high)}.`}
        {bounded &&
          verdict === 'no-difference' &&
          (low > 0 || high < 0) &&
          ' With several versions compared at once, it takes more than that to be sure.'}
      </p>
    </div>
  );
}
