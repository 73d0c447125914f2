import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { whole } from '../../data/index.js';
import { describeGenericCalls } from '../../files/index.js';
import type { Measure, VersionStats } from '../../store/index.js';
import { addCommand, SINCE, UNTIL } from '../add-command.js';
import type { Cli } from '../cli.js';
import { dollars, duration, known, pairs, percent, UNKNOWN } from '../output/format.js';
import { bold, dim, grid, paint, paragraphs, type Text } from '../output/text.js';

type Row = [title: string, cell: (version: VersionStats) => Text];

export function addStatsCommand(program: CommandUnknownOpts, cli: Cli): void {
  addCommand(program, 'stats [name]', {
    summary: "Compare a prompt's versions on their live runs",
    details: 'Without NAME, counts the calls that got the generic prompt.',
    examples: ['cuecard stats grader', 'cuecard stats grader --since 7d --json'],
  })
    .option(...SINCE)
    .option(...UNTIL)
    .option('--environment <label>', 'Whose runs (default: production)')
    .action(async (name, { environment, since, until }) => {
      const { prompts, runs } = await cli.engine();
      const generic = await runs.generic({ environment, since, until });
      const period = since ? 'in that time' : `in the ${until ? '24 hours before that' : 'last 24 hours'}`;
      const genericCalls = generic.runs > 0 && describeGenericCalls(generic, period);
      if (name === undefined)
        return cli.result({ generic }, () => genericCalls || `No call got the generic prompt ${period}.`);

      const found = await runs.stats(name, { environment, since, until });
      const { versions } = found;
      // A mistyped name is an error, not a prompt with no runs.
      if (versions.length === 0) await prompts.get(name);
      if (genericCalls && !cli.json) cli.warn(genericCalls);
      cli.result({ ...found, generic }, () => {
        if (versions.length === 0)
          return `${name} has no live runs${environment ? ` in ${environment}` : ''}${since || until ? ' in that time' : ''}.`;
        const rows = rowsFor(versions)
          .filter(([, cell]) => versions.some((version) => paint(cell(version)) !== ''))
          .map(([title, cell]) => [dim(title), ...versions.map((version) => cell(version) || UNKNOWN)]);
        const head = [bold(name), ...versions.map(({ version }) => bold(`version ${version}`))];
        return paragraphs(
          grid([head, ...rows]),
          versions.some(({ runs, simulated }) => simulated > 0 && simulated !== runs) &&
            dim('Beside real runs, simulated ones are left out of the figures.'),
          dim('In brackets: 95% intervals. Only a rollout or an eval compares like with like.'),
        );
      });
    });
}

function rowsFor(versions: readonly VersionStats[]): Row[] {
  const decimal = (value: number): string => value.toFixed(2);
  const named = (group: 'confidence' | 'feedback', format: (value: number) => string): Row[] =>
    [...new Set(versions.flatMap((version) => Object.keys(version[group])))].map((name) => [
      `${group}: ${name}`,
      (version) => measured(new Map(Object.entries(version[group])).get(name), format),
    ]);
  return [
    ['runs', ({ runs }) => whole(runs)],
    ['simulated', ({ simulated }) => simulated > 0 && whole(simulated)],
    ['aborted', ({ aborted }) => aborted > 0 && whole(aborted)],
    ...named('feedback', percent),
    ['valid at first try', ({ valid }) => measured(valid, percent)],
    ['repaired', ({ repaired }) => measured(repaired, percent)],
    ['repairs', ({ repairKinds }) => pairs(repairKinds)],
    ['failed', ({ failure }) => measured(failure, percent)],
    ['retries', ({ retries }) => measured(retries, decimal)],
    ['latency', ({ latencyMs }) => measured(latencyMs, duration)],
    ['input tokens', ({ inputTokens }) => measured(inputTokens, whole)],
    ['output tokens', ({ outputTokens }) => measured(outputTokens, whole)],
    ['cost', ({ cost }) => measured(cost, dollars)],
    ...named('confidence', decimal),
    ['ungrounded', ({ ungrounded }) => measured(ungrounded, percent)],
    ['specifics', ({ specifics }) => measured(specifics, decimal)],
    ['flagged for review', ({ review }) => measured(review, percent)],
    ['approved in review', ({ approved }) => measured(approved, percent)],
  ];
}

function measured(measure: Measure | undefined, format: (value: number) => string): Text {
  if (measure?.estimate == null) return undefined;
  const { estimate, low, high } = measure;
  const [from, to] = [known(low, format), known(high, format)];
  return [format(estimate), from !== to && dim(` (${from} to ${to})`)];
}
