import { agent } from '../../agent/index.js';
import type { ResolutionReason } from '../../catalog/index.js';
import type { ScopeOptions } from '../call.js';
import type { Cli } from '../cli.js';
import { bindingOf, refOf } from '../output/format.js';
import { facts, table } from '../output/table.js';
import { bold, green, paragraphs } from '../output/text.js';
import { UsageError } from '../usage-error.js';

const REASONS: Record<ResolutionReason, string> = {
  reference: 'the agent names it',
  default: "it is the agent's default prompt",
  agent: 'it is bound to this agent',
  type: "it is bound to the agent's type",
  fallback: 'no stored prompt serves this agent, so it gets the built-in one',
};

export async function resolve(
  cli: Cli,
  named: string | undefined,
  given: ScopeOptions & { type?: string },
): Promise<void> {
  const { type, label, domain, framework, unit } = given;
  const id = named ?? given.agent;
  if (!id) throw new UsageError('Name the agent by its id. `cuecard agents` lists the stored ones.');
  const cuecard = await cli.engine({ label });
  const explanation = await cuecard.explain(type ? agent({ name: id, type }) : id, { domain, framework, unit });

  const { prompt, rollout, candidates } = explanation;
  cli.result(explanation, () =>
    paragraphs(
      facts([
        ['Prompt', bold(refOf(prompt))],
        ['Reason', `${prompt.reason}: ${REASONS[prompt.reason]}`],
        ['Domain', explanation.domain],
        ['Framework', explanation.framework],
        ['Rollout', rollout && (unit ? `${unit} is assigned this version` : 'some units get another version')],
      ]),
      candidates.length > 1 &&
        table(candidates, [
          { title: 'CANDIDATE', cell: refOf },
          { title: 'BOUND TO', cell: ({ bind }) => bindingOf(bind) },
          { title: 'OUTCOME', cell: ({ lost }) => (lost === null ? green('wins') : `loses: ${lost}`) },
        ]),
    ),
  );
}
