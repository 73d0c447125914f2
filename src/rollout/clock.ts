import { DAY } from './plan.js';

/** What a rollout remembers of the clocks that have checked it. */
export interface Clock {
  /** The latest time that was believed. */
  checkedAt: number;
  /** A time far beyond it, which one check has reported and none has confirmed. */
  leapAt: number | null;
}

/** A clock that is further than this beyond the last check may be wrong. */
const MAX_LEAP = 3 * DAY;
const CONFIRM_AFTER = 10 * 60_000;
/** `checkedAt` moves in steps of this, so that most checks write nothing. */
const STEP = 3_600_000;

/**
 * The time to judge a rollout by, and what to remember. A leap is believed once a check ten minutes later agrees, and
 * none in between has disagreed. Until then no window closes and no limit is reached.
 */
export function readClock(clock: Clock, now: number): { time: number; clock: Clock } {
  const { checkedAt, leapAt } = clock;
  if (now - checkedAt <= MAX_LEAP) {
    return { time: now, clock: { checkedAt: now - checkedAt < STEP ? checkedAt : now, leapAt: null } };
  }
  if (leapAt === null || now < leapAt) return { time: checkedAt, clock: { checkedAt, leapAt: now } };
  if (now - leapAt < CONFIRM_AFTER) return { time: checkedAt, clock };
  return readClock({ checkedAt: leapAt, leapAt: null }, now);
}
