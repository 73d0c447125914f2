import { count } from '../../data/index.js';
import { formatProblem, lintPrompts } from '../../files/index.js';
import type { Cli } from '../cli.js';
import { green, join, paragraphs, red, yellow } from '../output/text.js';

export async function check(cli: Cli, paths: string[], { strict }: { strict?: boolean }): Promise<void> {
  const filesAlone = paths.length > 0 && cli.storeIsMissing;
  if (filesAlone && cli.storeIsNamed) cli.warn(`There is no store at ${cli.storeName}, so only the files are checked.`);
  const stored = filesAlone ? undefined : await (await cli.store()).catalog.changes();
  const problems = await lintPrompts({ paths, entries: stored?.prompts, agents: stored?.agents });

  const errors = problems.filter(({ severity }) => severity === 'error').length;
  cli.failed = strict ? problems.length > 0 : errors > 0;
  cli.result({ ok: !cli.failed, problems }, () => {
    if (problems.length === 0) return green('No problems.');
    const listed = problems.map((problem) => (problem.severity === 'error' ? red : yellow)(formatProblem(problem)));
    return paragraphs(join(listed, '\n'), `${count(errors, 'error')}, ${count(problems.length - errors, 'warning')}.`);
  });
}
