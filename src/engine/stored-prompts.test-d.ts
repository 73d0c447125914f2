// Checked by the compiler alone: each `@ts-expect-error` fails the check if the line under it compiles.
import { agent, type Cuecard, type Run, tool } from 'cuecard';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

declare const cuecard: Cuecard;

const grader = agent({
  name: 'Grader',
  output: z.object({ verdict: z.enum(['pass', 'fail']) }),
  checks: [({ verdict }) => (verdict === 'pass' ? undefined : 'Try again.')],
  tools: [tool({ name: 'double', parameters: z.object({ n: z.number() }), execute: ({ n }) => n * 2 })],
});
expectTypeOf(await cuecard.run(grader, 'x')).toEqualTypeOf<Run<{ verdict: 'pass' | 'fail' }>>();
expectTypeOf(await cuecard.run(agent({ name: 'Writer' }), 'x')).toEqualTypeOf<Run<string>>();
expectTypeOf(await cuecard.run('stored-agent', 'x')).toEqualTypeOf<Run<unknown>>();
expectTypeOf(await cuecard.run({ prompt: { id: 'any', variables: { a: 1 } } })).toEqualTypeOf<Run<unknown>>();
await cuecard.run({ agent: grader, prompt: { id: 'other', version: 2 } }, 'x', { context: { a: 1 } });

for await (const event of cuecard.stream(grader, 'x')) {
  if (event.type === 'partial') expectTypeOf(event.partial.verdict).toExtend<string | undefined>();
  // @ts-expect-error A partial may lack any field.
  if (event.type === 'partial') event.partial.verdict.length;
}

const tiered = agent<string, { tier: string }>({ name: 'Tiered', prompt: ({ context }) => ({ id: context.tier }) });
await cuecard.run(tiered, 'x', { context: { tier: 'pro' } });
await cuecard.resolve(tiered, { context: { tier: 'pro' } });
// @ts-expect-error The context is the agent's own type.
await cuecard.run(tiered, 'x', { context: { tier: 1 } });
