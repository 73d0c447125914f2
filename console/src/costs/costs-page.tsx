import { keepPreviousData } from '@tanstack/react-query';
import { Coins, Download } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { keysOf } from '../../../src/cli/output/cost-cells.js';
import { type CostReport, type CostRow, useRead } from '../api/index.js';
import { useView } from '../browser/index.js';
import {
  Button,
  type Column,
  Empty,
  Facts,
  FilterField,
  Loaded,
  Notice,
  type Options,
  Page,
  Section,
  SelectField,
  Table,
  toastError,
} from '../ui/index.js';
import { count, dollars, fullTime, PERIODS, percent, sentence, startOf, whole } from '../wording/index.js';
import { downloadCsv } from './csv.js';

const GROUPINGS = ['prompt', 'version', 'model', 'agent', 'tenant', 'environment', 'tag', 'day'];
const SOURCES: Record<CostReport['source'], string> = {
  live: 'Live traffic',
  eval: 'Evals',
  judge: 'Judges',
  shadow: 'Shadows',
  playground: 'Playground',
};
const CALENDAR: Options = [
  ['month', 'This month (UTC)'],
  ['last-month', 'Last month (UTC)'],
  ['all', 'All time'],
];
const CAVEATS: Record<string, string> = {
  day: ' A day is a day in UTC.',
  model: ' A run that fell back midway counts under its last model.',
};
const FIRST_ROWS = 100;

const cents = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });

/** To the cent, as on a bill. Less than that keeps its digits. */
function money(cost: number | null): string {
  if (cost === null) return 'Unknown';
  return cost === 0 || cost >= 0.1 ? cents.format(cost) : dollars(cost);
}

function rangeOf(period: string): { since?: number; until?: number } {
  const now = new Date();
  const monthStart = (ago: number): number => Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - ago);
  if (period === 'month') return { since: monthStart(0) };
  return period === 'last-month' ? { since: monthStart(1), until: monthStart(0) } : { since: startOf(period) };
}

export function CostsPage(): ReactNode {
  const [{ by = 'prompt', tag, period = '30d', source = 'live', prompt }, setView] = useView();
  const needsTag = by === 'tag' && !tag;
  const query = useRead(
    'GET /costs',
    { by: by === 'tag' ? `tag:${tag}` : by, source: source as CostReport['source'], prompt, ...rangeOf(period) },
    { enabled: !needsTag, placeholderData: keepPreviousData },
  );
  const report = needsTag || query.isPlaceholderData ? undefined : query.data;
  const select = (key: string, label: string, value: string, options: Options): ReactNode => (
    <SelectField bare {...{ label, value, options }} onChange={(next) => setView({ [key]: next })} />
  );

  return (
    <Page
      title="Costs"
      actions={
        <Button
          icon={Download}
          disabled={!report?.rows.length}
          onClick={() => report && downloadCsv(report).catch(toastError)}
        >
          Download CSV
        </Button>
      }
    >
      <div className="toolbar compact">
        {select(
          'by',
          'Group by',
          by,
          GROUPINGS.map((id) => [id, `By ${id}`]),
        )}
        {by === 'tag' && <FilterField label="Tag’s name" value={tag} onChange={(text) => setView({ tag: text })} />}
        {select('period', 'Period', period, [...PERIODS, ...CALENDAR])}
        {select('source', 'Source', source, Object.entries(SOURCES))}
        <FilterField prompts label="Prompt" value={prompt} onChange={(text) => setView({ prompt: text })} />
      </div>
      {needsTag ? (
        <Empty icon={Coins} title="Name a tag">
          Costs are totalled for each of its values.
        </Empty>
      ) : (
        <Loaded query={query}>{(found) => <Report report={found} outdated={query.isPlaceholderData} />}</Loaded>
      )}
    </Page>
  );
}

function Report({ report, outdated }: { report: CostReport; outdated: boolean }): ReactNode {
  const { by, source, rows, total, sources } = report;
  const [showsAll, setShowsAll] = useState(false);
  if (sources.length === 0) {
    return (
      <Empty icon={Coins} title="No calls in this period">
        What each call to a model cost is totalled here.
      </Empty>
    );
  }
  return (
    <div className="pad measure stack loose" aria-busy={outdated}>
      <Facts
        layout="tiles"
        facts={sources.map((found) => [
          SOURCES[found.source],
          <>
            {money(found.cost)}
            <p className="hint">
              {count(found.runs, 'run')}
              {found.unpriced > 0 && `, ${whole(found.unpriced)} unpriced`}
            </p>
          </>,
        ])}
      />
      <Section title={`${SOURCES[source]}, by ${by.replace(':', ' ')}`} hint={describePeriod(report)}>
        {!report.complete && (
          <Notice tone="warn">
            There were too many tenants or tags to keep apart, so a named row may lack some of its runs.
          </Notice>
        )}
        {total.unpriced > 0 && (
          <Notice>
            Left out of every cost: {count(total.unpriced, 'unpriced run')}, whose model has no price or reported no
            tokens.
          </Notice>
        )}
        {total.simulated > 0 && (
          <Notice>Included, though nobody was billed: {count(total.simulated, 'simulated run')}.</Notice>
        )}
        {rows.length === 0 ? (
          <Notice>There are no such calls in this period.</Notice>
        ) : (
          <Table framed label="Costs" columns={columnsOf(report)} rows={showsAll ? rows : rows.slice(0, FIRST_ROWS)} />
        )}
        {!showsAll && rows.length > FIRST_ROWS && (
          <Button onClick={() => setShowsAll(true)}>Show all {whole(rows.length)} rows</Button>
        )}
      </Section>
    </div>
  );
}

function describePeriod({ by, since, until }: CostReport): string {
  const range = since === null ? 'All time' : `From ${fullTime(since)}${until ? ` until ${fullTime(until)}` : ''}`;
  return `${range}, in US dollars, for all environments and tenants.${CAVEATS[by] ?? ''}`;
}

function columnsOf({ by, total }: CostReport): Column<CostRow>[] {
  const label = (row: CostRow): ReactNode => {
    const [name, version] = keysOf(by).map((key) => row[key]);
    if (name === null) return <span className="faint">{row.other ? 'All others' : 'None'}</span>;
    return <span style={{ overflowWrap: 'anywhere' }}>{version ? `${name} v${version}` : name}</span>;
  };
  const share = ({ cost }: CostRow): string => percent(cost === null || !total.cost ? null : cost / total.cost);
  return [
    { title: by.startsWith('tag:') ? by.slice(4) : sentence(by), kind: 'lead', cell: label },
    { title: 'Cost', kind: 'number', cell: ({ cost }) => money(cost) },
    { title: 'Share', kind: 'number', minor: true, cell: share },
    { title: 'Runs', kind: 'number', cell: ({ runs }) => whole(runs) },
    { title: 'Unpriced', kind: 'number', minor: total.unpriced === 0, cell: ({ unpriced }) => whole(unpriced) },
    { title: 'Tokens in', kind: 'number', minor: true, cell: ({ inputTokens }) => whole(inputTokens) },
    { title: 'Tokens out', kind: 'number', minor: true, cell: ({ outputTokens }) => whole(outputTokens) },
  ];
}
