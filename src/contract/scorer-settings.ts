import type { JsonObject } from '../data/index.js';

/** The settings of a scorer's queue. With no judge, a worker's function of the scorer's name gives the scores. */
export interface ScorerSettings {
  judge?: string;
  model?: string;
}

/** Tells one judge's scores from another's: its pinned version, and the model if the scorer names one. */
export function judgeOf({ judge, model }: ScorerSettings): string | undefined {
  return judge && model ? `${judge} on ${model}` : judge;
}

/** The settings of a shadow's queue: its versions, whether people choose, and the scorers that measure it. */
export interface ShadowSettings {
  control: number;
  challenger: number;
  preference: boolean;
  scorers: { name: string; settings: ScorerSettings & JsonObject }[];
}
