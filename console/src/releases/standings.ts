import { type ArmReport, type PromptEntry, useRead } from '../api/index.js';

interface Standings {
  /** The version that the running rollout recommends. */
  recommended: number | undefined;
  /** Whether the version did harm in its latest rollout, or another version won it. */
  lost(version: number): boolean;
}

export function isHarmful({ metrics }: ArmReport): boolean {
  return metrics.some(({ verdict }) => verdict === 'worse');
}

/** How a prompt's versions fared in its recent rollouts. Undefined until that is known. */
export function useStandings({ name }: PromptEntry): Standings | undefined {
  const { data } = useRead('GET /rollouts', { name, limit: 10 });
  if (!data) return undefined;
  const trials = data.items.flatMap(({ arms, winner }) => arms.map((arm) => ({ arm, winner })));
  return {
    recommended: data.items[0]?.recommendedVersion ?? undefined,
    lost(version) {
      const trial = trials.find(({ arm }) => arm.version === version);
      if (trial?.arm.role !== 'challenger') return false;
      return trial.arm.dropped || isHarmful(trial.arm) || (trial.winner ?? version) !== version;
    },
  };
}
