import { CuecardError, textOf } from '../core/index.js';
import type { Model } from '../model/index.js';
import { toUsage } from '../model/index.js';

/** One call in a simulation, with what a model says when it gets it right and when it does not. */
export interface Case {
  input: string;
  context?: Record<string, unknown>;
  domain?: string;
  right: unknown;
  wrong: unknown;
}

/** How well the simulated model does under one version. All but the latency are chances, from 0 to 1. */
export interface Skill {
  accuracy: number;
  latencyMs: number;
  /** The reply is malformed, in a way that the gate can repair. */
  sloppy?: number;
  /** The reply is past repair. One that is asked for again is so half of the time. */
  unusable?: number;
  /** The provider is down. */
  outage?: number;
}

export type Random = () => number;

/** A linear congruential generator, with the constants of Numerical Recipes. */
export function seeded(seed: number): Random {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

export function pick<Item>(items: readonly Item[], random: Random): Item {
  return items[Math.floor(random() * items.length)] as Item;
}

/** A simulated model that says whatever `line` gives for the last message. It pays no heed to the prompt. */
export function actor(line: (input: string) => string): Model {
  const generate: Model['generate'] = async ({ messages }) => {
    const texts = messages.map(textOf);
    const text = line(texts.at(-1) ?? '');
    const usage = toUsage({ input: Math.ceil(texts.join('').length / 4), output: Math.ceil(text.length / 4) });
    return { text, toolCalls: [], finish: 'stop', usage };
  };
  return {
    id: 'simulated',
    simulated: true,
    generate,
    async *stream(request) {
      yield { type: 'finish', reply: await generate(request) };
    },
  };
}

const MANGLINGS: ((json: string) => string)[] = [
  (json) => `\`\`\`json\n${json}\n\`\`\``,
  (json) => `Here is my answer:\n${json}`,
  (json) => json.replace(/}$/, ',}'),
  (json) => json.replace(/"(\w+)":/g, '$1: '),
];

/** An actor for one call, who gives `answer` with the faults of `skill`. */
export function fallibleActor(answer: unknown, { sloppy = 0, unusable = 0, outage = 0 }: Skill, random: Random): Model {
  let tries = 0;
  return actor(() => {
    if (random() < outage) {
      throw new CuecardError('The simulated provider is unavailable (503).', {
        code: 'model_unavailable',
        fault: 'model',
      });
    }
    if (typeof answer === 'string') return answer;
    const json = JSON.stringify(answer);
    if (random() < (tries++ === 0 ? unusable : 0.5)) return json.slice(0, json.length / 2);
    return random() < sloppy ? pick(MANGLINGS, random)(json) : json;
  });
}
