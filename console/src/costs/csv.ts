import { costCells } from '../../../src/cli/output/cost-cells.js';
import type { CostReport } from '../api/index.js';
import { download } from '../browser/index.js';

/** Saves the file that `cuecard costs --out` writes. */
export async function downloadCsv(report: CostReport): Promise<void> {
  const { stringify } = await import('csv-stringify/browser/esm/sync');
  const cells = costCells(report);
  const text = stringify(cells, { bom: true, escape_formulas: true, quoted_string: true, record_delimiter: 'windows' });
  download({ name: 'costs.csv', text });
}
