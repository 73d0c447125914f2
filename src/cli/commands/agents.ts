import { asText } from '../../data/index.js';
import type { Cli } from '../cli.js';
import { section } from '../output/messages.js';
import { facts, table } from '../output/table.js';
import { bold, paragraphs, red } from '../output/text.js';
import { collect } from '../pages.js';

export async function listAgents(cli: Cli): Promise<void> {
  const store = await cli.store();
  const agents = await collect((page) => store.agents.list(page));
  cli.result(agents, () => {
    if (agents.length === 0) return 'No agents are stored. `cuecard push` saves them from YAML files.';
    return table(agents, [
      { title: 'ID', cell: ({ id }) => id },
      { title: 'NAME', cell: ({ name }) => name },
      { title: 'TYPE', cell: ({ type }) => type, optional: true },
      { title: 'DOMAIN', cell: ({ domain }) => domain, optional: true },
      { title: 'FRAMEWORK', cell: ({ framework }) => framework, optional: true },
      { title: 'DEFAULT PROMPT', cell: (agent) => agent.defaultPromptTemplateId, optional: true },
      { title: 'MODEL', cell: ({ model }) => model, optional: true },
      { title: 'NOTES', cell: ({ problem }) => problem && red(`malformed ${problem.column}`), optional: true },
    ]);
  });
}

export async function showAgent(cli: Cli, id: string): Promise<void> {
  const agent = await (await cli.store()).agents.get(id);
  const { output, problem } = agent;
  cli.result(agent, () =>
    paragraphs(
      facts([
        ['Id', bold(agent.id)],
        ['Name', agent.name],
        ['Description', agent.description],
        ['Type', agent.type],
        ['Domain', agent.domain],
        ['Framework', agent.framework],
        ['Default prompt', agent.defaultPromptTemplateId],
        ['Model', agent.model],
        ['Malformed', problem && red(`${problem.column}: ${problem.message}`)],
      ]),
      output && section('Output', asText(output, 2)),
    ),
  );
}

export async function removeAgent(cli: Cli, id: string, { note }: { note?: string }): Promise<void> {
  await (await cli.engine()).agents.remove(id, { note });
  cli.result({ id, removed: true }, () => ['Removed the agent ', bold(id), '.']);
}
