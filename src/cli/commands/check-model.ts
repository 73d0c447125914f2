import { checkModel, type FeatureResult } from '../../diagnostics/index.js';
import type { Cli } from '../cli.js';
import { duration, section } from '../output/format.js';
import { dim, green, grid, paragraphs, red, type Text } from '../output/text.js';

const STYLES = { passed: green, failed: red, skipped: dim };

export async function reportOnModel(cli: Cli, model: string): Promise<void> {
  const { ok, features } = await checkModel(model);
  cli.failed = !ok;
  cli.result({ ok, model, features }, () =>
    paragraphs(
      grid(features.map(cellsOf)),
      ...features.map(({ feature, reply }) => reply && section(`The last reply for "${feature}"`, reply)),
    ),
  );
}

function cellsOf({ feature, status, latencyMs, message }: FeatureResult): Text[] {
  return [feature, STYLES[status](status), status !== 'skipped' && dim(duration(latencyMs)), message];
}
