import { count } from '../../data/index.js';
import type { SafetyReport } from '../../store/index.js';
import { dim, indent, lines, red, type Text } from './text.js';

const SHOWN = 10;

/** The risks, the callers that have something to be said of them, and what was checked. */
export function describeSafety({ risks, findings, summary }: SafetyReport): Text {
  const notable = findings.filter(({ reasons }) => reasons.length > 0);
  return lines(
    ...risks.map((risk) => [red('unsafe: '), risk]),
    ...notable
      .slice(0, SHOWN)
      .map(({ caller, runs, reasons }) => indent(`${caller} (${count(runs, 'run')}): ${reasons.join(' ')}`)),
    notable.length > SHOWN && indent('--json shows more callers.'),
    dim(summary),
  );
}
