import type { RunBatch } from './run-store.js';

/** A batch of two or more records as two smaller ones, for finding the record that makes it fail. */
export function halves({ runs, feedback }: RunBatch): [RunBatch, RunBatch] {
  const middle = (runs.length + feedback.length) >> 1;
  const rest = Math.max(middle - runs.length, 0);
  return [
    { runs: runs.slice(0, middle), feedback: feedback.slice(0, rest) },
    { runs: runs.slice(middle), feedback: feedback.slice(rest) },
  ];
}
