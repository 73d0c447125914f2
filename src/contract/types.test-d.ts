// Checked by the compiler alone: each `@ts-expect-error` fails the check if the line under it compiles.
import type { Cuecard, PromptStats, PromptVersion, StoredRun } from 'cuecard';
import { expectTypeOf } from 'vitest';

declare const cuecard: Cuecard;

expectTypeOf(await cuecard.runs.stats('grader', { since: 0 })).toEqualTypeOf<PromptStats>();
expectTypeOf((await cuecard.runs.list()).items).toEqualTypeOf<StoredRun[]>();
expectTypeOf(await cuecard.prompts.activate('grader', 'latest')).toEqualTypeOf<PromptVersion>();
expectTypeOf(cuecard.export()).toEqualTypeOf<AsyncIterable<string>>();
await cuecard.rollouts.decide();
await cuecard.runs.health(['grader'] as const);
// @ts-expect-error An unknown option.
await cuecard.runs.stats('grader', { sinse: 0 });
// @ts-expect-error The version is missing.
await cuecard.prompts.promote('grader');
// @ts-expect-error The options are required when one of them is.
await cuecard.runs.prune();
// @ts-expect-error A draft needs a template.
await cuecard.prompts.save({ name: 'grader' });
// @ts-expect-error A limit is a number.
await cuecard.prompts.list({ limit: '5' });
