import type { LabelChange } from '../../store/index.js';
import { bold, type Text } from './text.js';

export function describeMove({ name, label, version, previous }: LabelChange): Text {
  if (version === null) return [bold(name), `: ${label} removed`, previous !== null && ` (was version ${previous})`];
  if (version === previous) return [bold(name), `: ${label} is on version ${version}`];
  return [bold(name), `: ${label} → version ${version}`, previous !== null && ` (was ${previous})`];
}
