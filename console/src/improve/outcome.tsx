import { Ghost, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  type ImproveRequest,
  liveVersion,
  numberedVersion,
  type PromptEntry,
  promptPath,
  useIsAdmin,
  useRead,
} from '../api/index.js';
import { Changes } from '../diff/index.js';
import { EvalRows } from '../evals/index.js';
import { Button, type Column, LinkButton, Loaded, Section, Table, Warnings } from '../ui/index.js';
import { count, dollars, percent, signed, type Tone, whole } from '../wording/index.js';
import { forgetSearch, type Search, startSearch } from './searches.js';

type Result = NonNullable<Search['result']>;

interface Props {
  entry: PromptEntry;
  asked: ImproveRequest;
  result: Result;
}

const SCORE_COLUMNS: Column<Result['best'] & { label: string }>[] = [
  {
    title: 'Version',
    kind: 'fill',
    cell: ({ label, model }) => (
      <>
        {label}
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
  { title: 'Tokens a call', kind: 'number', cell: ({ tokensPerCall }) => whole(tokensPerCall) },
  { title: 'Cost of a call', kind: 'number', minor: true, cell: ({ costPerCall }) => dollars(costPerCall) },
];

/** What a search found: the verdict, the change, and the cases that show it. */
export function Outcome({ entry, asked, result }: Props): ReactNode {
  const { name } = entry;
  const { verdict, version, baseline, best, comparison, warnings, calls, cost, candidates, evalId } = result;
  const report = useRead('GET /evals/get', { id: evalId });
  const from = numberedVersion(entry, Number(asked.prompt?.split('@')[1]));
  const to =
    numberedVersion(entry, version ?? undefined) ??
    (from && { ...from, template: best.template, examples: best.examples });
  const [headline, tone] = headlineOf(result, from?.version);
  const rows = [
    { ...baseline, label: `Version ${from?.version}` },
    { ...best, label: version ? `Version ${version}` : 'The best candidate' },
  ];

  return (
    <>
      <Section
        title={`Improving ${asked.prompt}`}
        hint={`It tried ${count(candidates, 'candidate')} on ${asked.dataset}, and made ${count(calls, 'new model call')}${cost ? ` for ${dollars(cost)}` : ''}.`}
        actions={<Button onClick={() => forgetSearch(name)}>New search</Button>}
      >
        <div className="verdict row" data-tone={tone}>
          <div className="verdict-text">
            <h2>{headline}</h2>
            <p>{evidenceOf(result)}</p>
          </div>
          {version && <NextStep entry={entry} version={version} />}
          {verdict === 'incomplete' && (
            <Button icon={Play} onClick={() => startSearch(name, asked)}>
              Go on
            </Button>
          )}
        </div>
        <Warnings warnings={warnings} />
        <Table framed label="Scores" rows={rows.slice(0, comparison ? 2 : 1)} columns={SCORE_COLUMNS} />
      </Section>
      {comparison && to && (
        <Section
          title={version ? 'What changed' : 'What the best candidate would change'}
          hint="It may quote your rows, and every call would show them to the model. Look for anything personal."
        >
          <Changes from={from} to={to} toName={rows[1]?.label} />
        </Section>
      )}
      <Loaded query={report}>{(found) => <EvalRows report={found} />}</Loaded>
    </>
  );
}

function headlineOf({ verdict, version, best }: Result, from: number | undefined): [string, Tone] {
  const headlines: Record<Result['verdict'], [string, Tone]> = {
    better: [`Version ${version} is better than version ${from}`, 'good'],
    'as-good': [`Version ${version} is about as good, on ${best.model}`, 'good'],
    'no-difference': ['Nothing was shown to be better, so nothing was saved', 'neutral'],
    worse: [`It is worse on ${best.model}, so nothing was saved`, 'bad'],
    incomplete: ['Too many calls went unanswered for a verdict', 'warn'],
  };
  return headlines[verdict];
}

function evidenceOf({ verdict, comparison, plan }: Result): string {
  if (verdict === 'incomplete') return 'Go on, and it asks for those again.';
  const advice = plan.teacher ? 'More rows may help.' : 'More rows may help, or a model that rewrites the template.';
  if (!comparison) return `No candidate beat the unchanged prompt. ${advice}`;
  const { improved, regressed, difference, low, high } = comparison;
  const range =
    low === null || high === null ? '' : `, very likely between ${signed(low * 100)} and ${signed(high * 100)}`;
  const moved = `Of the rows that the search never saw, it did better on ${whole(improved)} and worse on ${whole(regressed)}. The score moved by ${signed(difference * 100)} points${range}.`;
  return verdict === 'no-difference' ? `${moved} ${advice}` : moved;
}

function NextStep({ entry, version }: { entry: PromptEntry; version: number }): ReactNode {
  const isAdmin = useIsAdmin();
  const live = liveVersion(entry)?.version;
  if (live === undefined || live === version || !numberedVersion(entry, version)?.active) return null;
  if (entry.rollout) return <LinkButton to={promptPath(entry.name, 'rollout')}>See the running rollout</LinkButton>;
  if (!isAdmin) return <p>It is not live. An admin can try it as a shadow, from the Rollout tab.</p>;
  return (
    <LinkButton variant="primary" icon={Ghost} to={promptPath(entry.name, 'rollout', { shadow: version })}>
      Try it as a shadow
    </LinkButton>
  );
}
