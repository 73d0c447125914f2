import { InputError } from '../core/index.js';
import type { ActiveArm, ActiveRollout, RolloutPlan } from './types.js';

/** Units hash into this many buckets, so a share is exact to 0.01%. */
const BUCKETS = 10_000;

/** The version that a unit gets. It depends on nothing else, so every process agrees without a look-up. */
export function assign(rollout: ActiveRollout, unit: string): number {
  const bucket = bucketOf(rollout.id, unit);
  for (const arm of rollout.arms) {
    for (const range of arm.ranges) if (bucket >= range[0] && bucket < range[1]) return arm.version;
  }
  return rollout.control;
}

/** The first split of a rollout. The id seeds the hash, so each rollout tries a different set of units. */
export function openRollout(id: string, plan: RolloutPlan): ActiveRollout {
  const arms = plan.challengers.map((version) => ({ version, share: 0, ranges: [] }));
  if (plan.shadow)
    return { ...changeShare({ id, control: plan.control, epoch: 0, shadow: true, arms }, plan.share), epoch: 0 };
  return { id, control: plan.control, epoch: 0, arms: resize(arms, bucketsEach(plan.share, arms.length)) };
}

/** The next split, or the same one if nothing changes. No unit ever moves from one challenger to another. */
export function changeShare(rollout: ActiveRollout, share: number): ActiveRollout {
  if (rollout.shadow) {
    if (mirroredShare(share) === challengerShare(rollout)) return rollout;
    const arms = rollout.arms.map((arm) => ({ ...arm, share: mirroredShare(share) }));
    return { ...rollout, epoch: rollout.epoch + 1, arms };
  }
  const buckets = bucketsEach(share, rollout.arms.length);
  if (rollout.arms.every((arm) => arm.share === buckets / BUCKETS)) return rollout;
  return { ...rollout, epoch: rollout.epoch + 1, arms: resize(rollout.arms, buckets) };
}

/** The next split, in which the units of these challengers get the control. */
export function dropArms(rollout: ActiveRollout, versions: readonly number[]): ActiveRollout {
  const arms = rollout.arms.filter((arm) => !versions.includes(arm.version));
  return { ...rollout, epoch: rollout.epoch + 1, arms };
}

/** The fraction of units that a version gets. */
export function shareOf(rollout: ActiveRollout, version: number): number {
  if (rollout.shadow) return Number(version === rollout.control);
  if (version === rollout.control) return Math.round((1 - challengerShare(rollout)) * BUCKETS) / BUCKETS;
  return rollout.arms.find((arm) => arm.version === version)?.share ?? 0;
}

/** The fraction of units that the challengers get together. */
export function challengerShare(rollout: ActiveRollout): number {
  return Math.round(rollout.arms.reduce((total, arm) => total + arm.share, 0) * BUCKETS) / BUCKETS;
}

/** How many buckets each challenger holds at a share. Refuses one that would leave any arm with none. */
export function bucketsEach(share: number, challengers: number): number {
  const buckets = typeof share === 'number' ? Math.round((share * BUCKETS) / challengers) : Number.NaN;
  if (buckets >= 1 && share < 1 && buckets * challengers < BUCKETS) return buckets;
  throw new InputError(
    `The share must be a fraction between 0 and 1 that leaves every version at least 0.01% of units, such as 0.1 for 10%; got ${share}. To give a version all of the traffic, promote it.`,
  );
}

/** The fraction of units that a shadow mirrors, to 0.01%. */
export function mirroredShare(share: number): number {
  if (typeof share === 'number' && share >= 1 / BUCKETS && share <= 1) return Math.round(share * BUCKETS) / BUCKETS;
  throw new InputError(`A shadow's share must be a fraction from 0.0001 to 1, such as 0.1 for 10%; got ${share}.`);
}

/** Every arm keeps its oldest buckets, and takes any more that it needs from the control. */
function resize(arms: readonly ActiveArm[], buckets: number): ActiveArm[] {
  const held = arms.map((arm) => arm.ranges.flatMap(([from, to]) => sequence(from, to)).slice(0, buckets));
  const taken = new Set(held.flat());
  const free = sequence(0, BUCKETS).filter((bucket) => !taken.has(bucket));
  return arms.map(({ version }, index) => {
    const kept = held[index] ?? [];
    return { version, share: buckets / BUCKETS, ranges: toRanges(kept.concat(free.splice(0, buckets - kept.length))) };
  });
}

function sequence(from: number, to: number): number[] {
  return Array.from({ length: to - from }, (_, offset) => from + offset);
}

function toRanges(buckets: readonly number[]): ActiveArm['ranges'] {
  const ranges: ActiveArm['ranges'] = [];
  for (const bucket of buckets) {
    const last = ranges.at(-1);
    if (last?.[1] === bucket) last[1]++;
    else ranges.push([bucket, bucket + 1]);
  }
  return ranges;
}

/** Part of the stored format: a different hash would move the units of every running rollout. */
function bucketOf(id: string, unit: string): number {
  const hash = hashText(hashText(0x811c9dc5, id), unit);
  return Math.floor(((hash >>> 0) / 2 ** 32) * BUCKETS);
}

/** Multiplies and folds each character in, then ends with MurmurHash3's finaliser so that similar keys land far apart. */
function hashText(seed: number, text: string): number {
  let hash = seed;
  for (let index = 0; index < text.length; index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}
