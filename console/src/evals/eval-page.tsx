import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { type EvalComparison, type EvalReport, type EvalVersion, useRead } from '../api/index.js';
import { Badge, type Column, Loaded, Page, Section, Table, Warnings } from '../ui/index.js';
import { count, dollars, duration, percent, sentence, signed, timeAgo, whole } from '../wording/index.js';
import { EvalRows } from './eval-rows.js';
import { scorersOf, VERDICTS } from './verdicts.js';

type Scorer = ReturnType<typeof scorersOf>[number];

function columnsFor(scorers: Scorer[], versions: EvalVersion[]): Column<EvalVersion>[] {
  const scores = scorers.map(
    ({ name, minScore, versions: scored }): Column<EvalVersion> => ({
      title: name || 'Score',
      kind: 'number',
      cell(version) {
        const { score, low, high, unscored } = scored[versions.indexOf(version)] ?? version;
        return (
          <>
            <strong>{percent(score)}</strong>
            <span className="hint clip">
              {percent(low)} to {percent(high)}
            </span>
            {Boolean(unscored) && <span className="hint clip">{whole(unscored ?? 0)} not scored</span>}
            {minScore !== undefined && score < minScore && <Badge tone="bad">Below {percent(minScore)}</Badge>}
          </>
        );
      },
    }),
  );
  return [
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
    ...scores,
    { title: 'Failed calls', kind: 'number', minor: scores.length > 1, cell: ({ failed }) => whole(failed) },
    { title: 'Response time', kind: 'number', minor: true, cell: ({ latencyMs }) => duration(latencyMs?.p50) },
    { title: 'Cost', kind: 'number', minor: true, cell: ({ cost }) => dollars(cost) },
  ];
}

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
  const { warnings, versions, data, scorer, createdBy, createdAt } = report;
  const scorers = scorersOf(report);
  return (
    <div className="pad measure stack loose">
      <div className="stack tight">
        {scorers.flatMap(({ name, comparisons }) =>
          comparisons.map((comparison) => (
            <Verdict key={`${name} ${comparison.candidate}`} scorer={name} {...comparison} />
          )),
        )}
        <Warnings warnings={warnings} />
      </div>
      <Section title="Scores" hint={`Rows: ${data}. ${sentence(scorer)}. Run by ${createdBy} ${timeAgo(createdAt)}.`}>
        <Table framed label="Scores" rows={versions} columns={columnsFor(scorers, versions)} />
      </Section>
      {scorers.map((each) => (
        <Slices key={each.name} {...each} />
      ))}
      <EvalRows report={report} />
    </div>
  );
}

function Slices({ name, versions }: Scorer): ReactNode {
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
    <Section title={name ? `By group: ${name}` : 'By group'}>
      <Table framed label={`${name || 'Scores'} by group`} rows={groups} columns={columns} />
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
  scorer,
}: EvalComparison & { scorer: string }): ReactNode {
  const points = (value: number): string => signed(value * 100);
  const bounded = low !== null && high !== null;
  return (
    <div className="verdict" data-tone={VERDICTS[verdict].tone}>
      <h2>
        {candidate} {VERDICTS[verdict].verb} {baseline}
        {scorer && ` on ${scorer}`}
      </h2>
      {verdict === 'incomplete' ? (
        <p>Too many calls have no score. Run the eval again to retry only those.</p>
      ) : (
        <p>
          It did better on {count(improved, 'row')} and worse on {whole(regressed)}. The score moved by{' '}
          {points(difference)} points
          {verdict === 'no-difference' && difference !== 0 && ', which could be chance'}.
          {bounded && ` The true change very likely lies between ${points(low)} and ${points(high)}.`}
          {bounded &&
            verdict === 'no-difference' &&
            (low > 0 || high < 0) &&
            ' With several versions compared at once, it takes more than that to be sure.'}
        </p>
      )}
    </div>
  );
}
