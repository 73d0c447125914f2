/** `npm run faults` runs Vitest in this mode. `npm test` runs the same tests at their quick size. */
export const FULL = import.meta.env.MODE === 'full';

export function sized(quick: number, full: number): number {
  return FULL ? full : quick;
}

/** It fixes every input and delay. Where in the work a delay ends is still up to the machine. */
export const SEED = Number(process.env.CUECARD_FAULTS_SEED ?? 1);

/** Only there to end a test that hangs, so far above what a busy machine needs. */
export const LONG = { timeout: sized(180_000, 1_800_000) };
export const EVENTUALLY = { timeout: 60_000, interval: 50 };

/** Prints what a test measured, at the full size. */
export function report(what: string, figures: object): void {
  if (FULL) console.log(`${what}: ${JSON.stringify(figures)}`);
}
