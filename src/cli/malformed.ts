import type { StoredAgent } from '../prompt/index.js';
import type { Cli } from './cli.js';

/** The rows that can be read. One that SQL seeded wrongly is left out with a warning, and fails the command. */
export function readable<Row extends Pick<StoredAgent, 'id' | 'problem'>>(cli: Cli, rows: readonly Row[]): Row[] {
  for (const { id, problem } of rows) {
    if (!problem) continue;
    cli.warn(`Left out the row '${id}', whose ${problem.column} is malformed: ${problem.message}`);
    cli.failed = true;
  }
  return rows.filter(({ problem }) => !problem);
}
