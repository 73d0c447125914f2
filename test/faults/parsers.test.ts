import { expect, test } from 'vitest';
import { startProgram } from './support/program.js';
import { LONG, report, SEED, sized } from './support/size.js';

const MILLION = { short: sized(5_000, 1_000_000), long: sized(15, 1_000) };

/** A linear parser reads this much in milliseconds, and a quadratic one in minutes. */
const LENGTH = 200_000;
const MAX_CPU_MS = 5_000;

test.for([
  { parser: 'f-string', ...MILLION },
  { parser: 'mustache', ...MILLION },
  { parser: 'gate', ...MILLION },
  { parser: 'partial reader', ...MILLION },
  { parser: 'prompt file', short: sized(300, 50_000), long: sized(3, 200) },
])('$parser: generated input gives a result or a typed error', LONG, async ({ parser, short, long }) => {
  const program = startProgram('parsers');
  const { accepted, refused, crashes } = await program.ask('feed', parser, { seed: SEED, count: short });
  expect(crashes).toEqual([]);
  // Inputs that all ended the same way would prove little.
  expect(Math.min(accepted, refused)).toBeGreaterThan(short / 50);

  const { slowest, ...stretched } = await program.ask('feed', parser, { seed: SEED, count: long, length: LENGTH });
  expect(stretched.crashes).toEqual([]);
  expect(slowest.ms, JSON.stringify(slowest.text)).toBeLessThan(MAX_CPU_MS);
  report(`Inputs for the ${parser}`, { accepted, refused, long, slowestCpuMs: slowest.ms });
});
