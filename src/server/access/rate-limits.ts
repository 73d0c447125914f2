import { hash } from 'node:crypto';
import { AccessError } from '../../core/index.js';
import type { AccessKey } from '../../store/index.js';

/** A map that empties itself at the start of each period. */
class FixedWindow<Value> {
  readonly #periodMs: number;
  readonly #values = new Map<string, Value>();
  #endsAt = 0;

  constructor(periodMs: number) {
    this.#periodMs = periodMs;
  }

  get values(): Map<string, Value> {
    const now = performance.now();
    if (now >= this.#endsAt) {
      this.#values.clear();
      this.#endsAt = now + this.#periodMs;
    }
    return this.#values;
  }
}

/** Gives a function that counts one request of a key, and throws past the limit. */
export function limitRate(perSecond: number): (key: AccessKey) => void {
  const second = new FixedWindow<number>(1_000);
  return ({ id, name }) => {
    const counts = second.values;
    const count = (counts.get(id) ?? 0) + 1;
    counts.set(id, count);
    if (count <= perSecond) return;
    throw new AccessError('rate_limited', `The key "${name}" made over ${perSecond} requests in a second. Slow down.`);
  };
}

export interface WrongKeyLimit {
  /** Throws if the address has used up this minute's guesses. */
  check(address: string): void;
  /** The same wrong secret counts once: a client with an old key is not guessing. */
  note(address: string, secret: string): void;
}

export function limitWrongKeys(perMinute: number): WrongKeyLimit {
  const minute = new FixedWindow<Set<string>>(60_000);
  return {
    check(address) {
      if ((minute.values.get(address)?.size ?? 0) < perMinute) return;
      throw new AccessError('rate_limited', 'Too many wrong keys came from this address. Try again in a minute.');
    },
    note(address, secret) {
      const guesses = minute.values;
      guesses.set(address, (guesses.get(address) ?? new Set<string>()).add(hash('sha256', secret)));
    },
  };
}
