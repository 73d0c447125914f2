// A cost report as the cells of a CSV file. The console loads this too, so it imports only types.
import type { CostReport, CostRow } from '../../store/index.js';

const FIGURES = ['source', 'runs', 'cost', 'unpriced', 'simulated', 'input_tokens', 'output_tokens'];

/** The fields that tell a report's rows apart. */
export function keysOf(by: string): (keyof CostRow)[] {
  return by === 'version' ? ['prompt', 'version'] : [by.split(':')[0] as keyof CostRow];
}

export function costCells({ by, source, rows }: CostReport): unknown[][] {
  const keys = keysOf(by);
  const cells = rows.map((row) => {
    const labels = keys.map((key) => (row.other ? '(other)' : row[key]));
    return [...labels, source, row.runs, row.cost, row.unpriced, row.simulated, row.inputTokens, row.outputTokens];
  });
  return [[...(keys[0] === 'tag' ? [by] : keys), ...FIGURES], ...cells];
}
