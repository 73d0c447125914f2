import { asText } from '../../data/index.js';
import { scorersOf, scoreUnder } from '../../evals/index.js';
import type { EvalRow } from '../../store/index.js';
import { describeComparison, type EvalView, labelOf } from './eval-report.js';
import { excerpt } from './format.js';
import { paint } from './text.js';

interface TestCase {
  name: string;
  seconds?: number;
  problem?: { tag: 'failure' | 'error'; message: string; detail?: string };
}

/** A suite for each version, with a case for each row; then one for the comparisons and the failed checks. */
export function* toJunit({ report, rows, failures }: EvalView): Generator<string> {
  yield '<?xml version="1.0" encoding="UTF-8"?>\n';
  yield `<testsuites${attributes({ name: 'cuecard eval', time: report.durationMs / 1000 })}>\n`;
  const scorers = scorersOf(report);
  for (const { name, versions } of scorers) {
    for (const [at, { ref, score }] of versions.entries()) {
      const cases = rows.map((row) => rowCase(row, at, name));
      yield* suite(name ? `${ref} ${name}` : ref, cases, { score, model: report.versions[at]?.model, eval: report.id });
    }
  }
  const checks = [
    ...scorers.flatMap(({ name: scorer, comparisons }) =>
      comparisons.map((comparison): TestCase => {
        const name = `${comparison.candidate} is not worse than ${comparison.baseline}${scorer && ` on ${scorer}`}`;
        const tag =
          comparison.verdict === 'worse' ? 'failure' : comparison.verdict === 'incomplete' ? 'error' : undefined;
        return { name, problem: tag && { tag, message: paint(describeComparison(comparison)) } };
      }),
    ),
    ...failures.map((message): TestCase => ({ name: message, problem: { tag: 'failure', message } })),
  ];
  if (checks.length > 0) yield* suite('checks', checks, { eval: report.id });
  yield '</testsuites>\n';
}

function rowCase(row: EvalRow, at: number, scorer: string): TestCase {
  const result = row.results[at];
  const calls = result?.calls ?? [];
  const name = `row ${row.number} ${excerpt(labelOf(row), 60)}`.trim();
  const seconds = Math.round(calls.reduce((sum, { latencyMs }) => sum + latencyMs, 0)) / 1000;
  const missed = calls.find((call) => scoreUnder(scorer, call).score !== 1);
  if (!missed) return { name, seconds };
  const { output } = missed;
  const { error = output === undefined ? missed.error : undefined, reason, differs } = scoreUnder(scorer, missed);
  if (error) return { name, seconds, problem: { tag: 'error', message: error.code, detail: error.message } };
  const detail = Object.entries({ differs: differs?.join(', '), expected: row.expected, output, reason })
    .flatMap(([label, value]) => (value === undefined ? [] : `${label}: ${asText(value)}`))
    .join('\n');
  const score = result?.scores?.[scorer] ?? result?.score ?? 0;
  return { name, seconds, problem: { tag: 'failure', message: `Scored ${Number(score.toFixed(3))}`, detail } };
}

function* suite(name: string, cases: readonly TestCase[], properties: object): Generator<string> {
  const tagged = (tag: string): number => cases.filter(({ problem }) => problem?.tag === tag).length;
  yield `  <testsuite${attributes({ name, tests: cases.length, failures: tagged('failure'), errors: tagged('error') })}>\n`;
  const listed = Object.entries(properties).map(([key, value]) => `<property${attributes({ name: key, value })}/>`);
  yield `    <properties>${listed.join('')}</properties>\n`;
  for (const { name: title, seconds = 0, problem } of cases) {
    const opening = `    <testcase${attributes({ classname: name, name: title, time: seconds })}`;
    if (!problem) yield `${opening}/>\n`;
    else {
      const { tag, message, detail = '' } = problem;
      yield `${opening}><${tag}${attributes({ message })}>${escapeXml(detail)}</${tag}></testcase>\n`;
    }
  }
  yield '  </testsuite>\n';
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escapeXml(String(value))}"`)
    .join('');
}

/** XML 1.0 cannot hold most control characters, even as references. */
function escapeXml(text: string): string {
  return text
    .replace(/(?![\t\n\r])[\p{Cc}\p{Surrogate}\uFFFE\uFFFF]/gu, '\uFFFD')
    .replace(/[&<>"\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}
