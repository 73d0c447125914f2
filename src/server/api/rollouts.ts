import { z } from 'zod';
import { ENDPOINTS } from '../../store/index.js';
import { type Route, storeRoute } from './route.js';
import {
  flag,
  maybeFlag,
  maybeNumber,
  maybeText,
  named,
  note,
  number,
  numberOrNull,
  page,
  paging,
  selector,
  text,
  textOrNull,
  texts,
} from './shapes/index.js';

const state = z.enum(['running', 'promoted', 'rolled-back', 'no-difference', 'inconclusive', 'stopped']);
const difference = { difference: numberOrNull, low: numberOrNull, high: numberOrNull };

const MetricReport = z.object({
  metric: text,
  role: z.enum(['primary', 'guardrail']),
  n: number,
  mean: numberOrNull,
  relative: flag,
  verdict: textOrNull,
  ...difference,
});

const ArmReport = z.object({
  version: number,
  role: z.enum(['control', 'challenger']),
  share: number,
  dropped: flag,
  units: number,
  metrics: z.array(MetricReport),
});

const RolloutStatus = named(
  'RolloutStatus',
  z.object({
    id: text,
    name: text,
    state,
    control: number,
    metric: text,
    guardrails: texts,
    share: number,
    units: number,
    unitsNeeded: numberOrNull,
    alarm: flag,
    recommended: z.enum(['promote', 'roll-back']).nullable(),
    winner: numberOrNull,
    summary: text,
    arms: z.array(ArmReport),
    startedAt: number,
    endedAt: numberOrNull,
  }),
);

const RolloutReport = named(
  'RolloutReport',
  RolloutStatus.extend({
    history: z.array(
      z.object({ at: number, units: number, arms: z.array(z.object({ version: number, ...difference })) }),
    ),
  }),
);

export const rolloutRoutes: Route[] = [
  storeRoute(ENDPOINTS.rollouts.list, {
    role: 'editor',
    summary: 'List rollouts, newest first',
    input: z.object({ name: maybeText, state: state.optional(), ...paging }),
    output: page(RolloutStatus),
    operation: ({ rollouts }) => rollouts.list,
  }),
  storeRoute(ENDPOINTS.rollouts.status, {
    role: 'editor',
    summary: "Read a prompt's running rollout, else its latest, or the one with this id",
    input: z.object({ name: text, id: maybeText }),
    output: RolloutReport,
    operation: ({ rollouts }) => rollouts.status,
  }),
  storeRoute(ENDPOINTS.rollouts.start, {
    role: 'admin',
    summary: 'Start a rollout',
    input: z.object({
      name: text,
      version: selector.optional(),
      versions: z.array(selector).optional(),
      share: maybeNumber,
      metric: maybeText,
      guardrails: texts.optional(),
      feedbackWindow: maybeNumber,
      auto: z.union([flag, z.object({ promote: maybeFlag, rollback: maybeFlag })]).optional(),
      maxUnits: maybeNumber,
      maxDays: maybeNumber,
      force: maybeFlag,
      ...note,
    }),
    output: RolloutReport,
    operation: ({ rollouts }) => rollouts.start,
  }),
  storeRoute(ENDPOINTS.rollouts.share, {
    role: 'admin',
    summary: "Set the challengers' share of the units",
    input: z.object({ name: text, share: number, ...note }),
    output: RolloutReport,
    operation: ({ rollouts }) => rollouts.share,
  }),
  storeRoute(ENDPOINTS.rollouts.stop, {
    role: 'admin',
    summary: 'End a rollout and keep the control',
    input: z.object({ name: text, ...note }),
    output: RolloutReport,
    operation: ({ rollouts }) => rollouts.stop,
  }),
  storeRoute(ENDPOINTS.rollouts.decide, {
    role: 'app',
    summary: 'Apply the decisions that are due. The server would soon do so by itself',
    input: z.object({ names: texts.optional() }),
    output: z.array(z.object({ id: text, name: text, state, reason: text })),
    operation: ({ rollouts }) => rollouts.decide,
  }),
];
