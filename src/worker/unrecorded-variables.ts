// A run keeps only what its own template read. Another template would take the rest for absent, and not always fail.
import { own } from '../data/index.js';
import { compilePrompt, type PromptVersion, variableUses } from '../prompt/index.js';
import type { StoredRun } from '../store/index.js';
import type { VariableUse } from '../template/index.js';
import { isMasked } from '../template/internal.js';

/** Makes the test of whether the challenger would read something that a run of the control was sent but did not keep. */
export function unrecordedVariables(control: PromptVersion, challenger: PromptVersion): (run: StoredRun) => boolean {
  const [before, after] = [variableUses(control), variableUses(challenger)];
  const added = after.filter((use) => !before.some((old) => covers(old, use)));
  const { template, defaults } = compilePrompt(challenger);
  const addsAll = template.usesAll && !compilePrompt(control).template.usesAll;

  return ({ content, variableNames: sent }) => {
    const kept = content?.variables ?? {};
    const isPartial = (name: string): boolean => !isWhole(own(kept, name));
    if (addsAll && sent.some(isPartial)) return true;
    if (sent.some((name) => own(defaults, name) !== undefined && own(kept, name) === undefined)) return true;
    // Inside a loop, a name may be a field of any item.
    const holdsItems = Object.values(kept).some((value) => typeof value === 'object' && value !== null);
    return added.some(({ name, scoped }) => (scoped && holdsItems) || (sent.includes(name) && isPartial(name)));
  };
}

/** Whether reading a variable the old way keeps all that the new way needs. */
function covers(old: VariableUse, use: VariableUse): boolean {
  if (old.scoped !== use.scoped || old.path.some((key, at) => key !== use.path[at])) return false;
  return (
    old.as === 'value' || (old.path.length === use.path.length && old.as === use.as && old.compared === use.compared)
  );
}

/** A text that was only tested is kept as a mask, and a number as 1. */
function isWhole(value: unknown): boolean {
  return value === null || (value !== undefined && typeof value !== 'object' && value !== 1 && !isMasked(value));
}
