import { looksLikeVersion } from '../prompt/index.js';

/** The nearest name that Cuecard allows. `@` separates a name from its version. */
export function storableName(name: string): string {
  return name.trim().replaceAll('@', '-');
}

/** The nearest label that Cuecard allows. `name@v2` has to mean version 2. */
export function storableLabel(label: string): string {
  return looksLikeVersion(label) ? `label-${label}` : storableName(label);
}

export function renamedFrom(name: string): string {
  return `Renamed from "${name}", which is not a valid name.`;
}
