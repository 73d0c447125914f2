import type { CostReport, CostRow } from '../api/index.js';
import { download } from '../browser/index.js';

const FIGURES = ['source', 'runs', 'cost', 'unpriced', 'simulated', 'input_tokens', 'output_tokens'];

/** The fields that tell a report's rows apart. */
export function keysOf(by: string): (keyof CostRow)[] {
  return by === 'version' ? ['prompt', 'version'] : [by.split(':')[0] as keyof CostRow];
}

/** Saves the file that `cuecard costs --out` writes. */
export async function downloadCsv({ by, source, rows }: CostReport): Promise<void> {
  const { stringify } = await import('csv-stringify/browser/esm/sync');
  const keys = keysOf(by);
  const cells = [
    [...(keys[0] === 'tag' ? [by] : keys), ...FIGURES],
    ...rows.map((row) => [
      ...keys.map((key) => (row.other ? '(other)' : row[key])),
      ...[source, row.runs, row.cost, row.unpriced, row.simulated, row.inputTokens, row.outputTokens],
    ]),
  ];
  const text = stringify(cells, { bom: true, escape_formulas: true, quoted_string: true, record_delimiter: 'windows' });
  download({ name: 'costs.csv', text });
}
