import type { JsonSchema } from '../gate/index.js';
import { compilePrompt } from './compile.js';
import { MalformedPromptError } from './errors.js';
import { outputChanges } from './output-changes.js';
import type { PromptContent } from './version.js';

/** One way in which a version could break the code that calls the live one. */
export interface PromotionRisk {
  kind: 'new-variable' | 'removed-field' | 'retyped-field';
  /** The variable, or the output field's path, such as `items[].price`. It is empty for the output as a whole. */
  name: string;
  message: string;
}

export interface Promotion {
  /** Without a live version nothing can break. */
  live: PromptContent | undefined;
  next: PromptContent;
  /** The variables that every recent successful call sent. */
  sentVariables?: Iterable<string>;
}

/** Why `next` cannot safely replace `live`. A malformed `next` throws, since every call to it would fail. */
export function promotionRisks({ live, next, sentVariables = [] }: Promotion): PromotionRisk[] {
  const { required } = compilePrompt(next);
  // A malformed live version serves no call, and must not stand in the way of its correction.
  if (!live || isMalformed(live)) return [];
  const supplied = new Set([...compilePrompt(live).required, ...sentVariables]);
  const variables = required
    .filter((name) => !supplied.has(name))
    .map((name): PromotionRisk => {
      const message = `It needs the variable "${name}", which the live version does not need and recent calls did not send.`;
      return { kind: 'new-variable', name, message };
    });
  return [...variables, ...outputRisks(live.output, next.output)];
}

function isMalformed(version: PromptContent): boolean {
  try {
    compilePrompt(version);
    return false;
  } catch (error) {
    if (error instanceof MalformedPromptError) return true;
    throw error;
  }
}

function outputRisks(live: JsonSchema = { type: 'string' }, next: JsonSchema = { type: 'string' }): PromotionRisk[] {
  return outputChanges(live, next).map(({ path, before, after }) => {
    const field = path ? `the output field "${path}"` : 'the output';
    return after === undefined
      ? { kind: 'removed-field', name: path, message: `It removes ${field}.` }
      : { kind: 'retyped-field', name: path, message: `It changes ${field} from ${before} to ${after}.` };
  });
}
