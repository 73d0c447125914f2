import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { asText, count } from '../../data/index.js';
import type { SessionPage, SessionStep } from '../../store/index.js';
import { addCommand } from '../add-command.js';
import type { Cli } from '../cli.js';
import { describeMessages, dollars, duration, pairs, refOf, section, time } from '../output/format.js';
import { bold, dim, grid, indent, join, lines, paragraphs, red, type Text } from '../output/text.js';

export function addSessionCommand(runs: CommandUnknownOpts, cli: Cli): void {
  addCommand(runs, 'session <id>', {
    summary: 'Show a session as the conversation that it was',
    examples: ['cuecard runs session chat-42'],
  }).action(async (id) => {
    const cuecard = await cli.engine();
    let page = await cuecard.runs.session(id);
    const steps = [...page.items];
    while (page.next !== null) {
      page = await cuecard.runs.session(id, { cursor: page.next });
      steps.push(...page.items);
    }
    const { total } = page;
    cli.result({ id, total, steps }, () => paragraphs(describeTotal(id, total), ...steps.map(describeStep)));
  });
}

function describeTotal(id: string, { runs, cost, unpriced }: SessionPage['total']): Text {
  const figures = [count(runs, 'run'), cost !== null && dollars(cost), unpriced > 0 && `${unpriced} unpriced`];
  return [bold(`Session ${id}`), `: ${figures.filter(Boolean).join(', ')}`];
}

function describeStep({ run, turns, variables }: SessionStep): Text {
  const { prompt, cost, error } = run;
  const who = [run.tags.node, run.agentId, prompt && refOf(prompt)].filter(Boolean).join(' · ') || 'No prompt';
  const facts = [time(run.createdAt), run.model, cost !== null && dollars(cost), duration(run.latencyMs), run.id];
  const values = Object.entries(variables).map(([name, value]) => [dim(name), asText(value)]);
  const body = paragraphs(
    values.length > 0 && grid(values),
    turns ? turns.length > 0 && describeMessages(turns) : dim('Its content was not recorded.'),
    error && section(red(`Error: ${error.code}`), error.message),
    Object.keys(run.feedback).length > 0 && [dim('Scores: '), pairs(run.feedback)],
  );
  return lines(join([bold(who), dim(facts.filter(Boolean).join(' · '))], '  '), indent(body));
}
