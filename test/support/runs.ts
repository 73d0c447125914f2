import { randomUUID } from 'node:crypto';
import type { RunRecord } from '../../src/record/index.js';

let made = 0;

/** A UUIDv7 for this time. Later calls sort later within a millisecond. */
export function runIdAt(time: number): string {
  const hex = time.toString(16).padStart(12, '0');
  const count = (made++).toString(16).padStart(6, '0');
  return `${hex.slice(0, 8)}-${hex.slice(8)}-7${count.slice(0, 3)}-8${count.slice(3)}-${randomUUID().slice(-12)}`;
}

/** A clean live run of `grader@1`, made now. `name` and `version` choose another prompt. */
export function runRecord(overrides: Partial<RunRecord> & { name?: string; version?: number } = {}): RunRecord {
  const { name = 'grader', version = 1, createdAt = Date.now(), ...rest } = overrides;
  return {
    id: runIdAt(createdAt),
    createdAt,
    source: 'live',
    environment: 'production',
    tenant: null,
    tags: {},
    agentId: 'reply-grader',
    prompt: { name, version, hash: `hash-${version}`, reason: 'type' },
    sessionId: null,
    unit: null,
    rollout: null,
    model: 'test/model',
    fallbacks: [],
    simulated: false,
    usage: {
      inputTokens: 100,
      outputTokens: 20,
      totalTokens: 120,
      cacheReadTokens: null,
      cacheWriteTokens: null,
      reasoningTokens: null,
    },
    cost: null,
    latencyMs: 250,
    outcome: 'clean',
    repairs: [],
    retryCount: 0,
    confidence: null,
    confidenceSource: null,
    hallucinationRisk: null,
    specifics: null,
    manualReviewRequired: false,
    reviewReasons: [],
    error: null,
    variableNames: ['subject'],
    content: { input: 'Thanks, fixed!', variables: { subject: 'the reply' }, output: { verdict: 'pass' } },
    ...rest,
  };
}
