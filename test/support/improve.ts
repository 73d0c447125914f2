import { createHash } from 'node:crypto';
import { textOf } from '../../src/core/index.js';
import { type Model, type ModelRequest, toUsage } from '../../src/model/index.js';

/** A number from 0 up to 1 that depends only on the values. */
export const chance = (...values: unknown[]) =>
  createHash('sha256').update(JSON.stringify(values)).digest().readUInt32BE() / 2 ** 32;

export interface Asked {
  system: string;
  /** The examples' inputs and outputs, in turn. */
  examples: string[];
  last: string;
  all: string;
}

/** A simulated model that answers by a function, and keeps what it was asked. */
export function modelOf(id: string, answer: (asked: Asked) => string) {
  const calls: Asked[] = [];
  const model: Model = {
    id,
    async generate({ messages, stable }: ModelRequest) {
      const texts = messages.map(textOf);
      const asked = { system: texts[0], examples: texts.slice(1, stable), last: texts.at(-1), all: texts.join('\n') };
      calls.push(asked as Asked);
      const text = answer(asked as Asked);
      const usage = toUsage({ input: Math.ceil(asked.all.length / 4), output: Math.ceil(text.length / 4) });
      return { text, toolCalls: [], finish: 'stop', usage };
    },
    stream() {
      throw new Error('A search does not stream.');
    },
  };
  return Object.assign(model, { calls });
}

/** Tickets on `topics` topics. Topic 3 belongs to desk-3, which a model cannot know unless it is told or shown. */
export const tickets = (count: number, topics = 6) =>
  Array.from({ length: count }, (_, at) => ({
    input: `Ticket #${at}# about topic-${at % topics}.`,
    expected: `desk-${at % topics}`,
  }));

/** The right desk if the system text or an example names it. Topic 0 needs no telling. */
export function route({ system, examples, all }: Asked) {
  const topic = [...all.matchAll(/about topic-(\d+)/g)].at(-1)?.[1];
  const shown = examples.some((text) => text.includes(`topic-${topic}.`));
  return shown || system.includes(`topic-${topic} goes`) ? `desk-${topic}` : 'desk-0';
}

/** The template and the cases in a request to the teacher. */
export function lessonOf({ last }: Asked) {
  const template = /^(`{3,})\n([\s\S]*?)\n\1$/m.exec(last)?.[2] as string;
  const cases = last.split('\n').flatMap((line) => (line.startsWith('{"') ? JSON.parse(line) : []));
  return { template, cases };
}

export const fenced = (template: string) => `Here it is.\n\`\`\`\`\n${template}\n\`\`\`\``;

/** Puts a rule before the template for each topic that it is shown. */
export function teach(asked: Asked) {
  const { template, cases } = lessonOf(asked);
  const topics = new Set(cases.map((each) => /topic-(\d+)/.exec(JSON.stringify(each))?.[1]));
  return fenced([...topics].map((topic) => `topic-${topic} goes to desk-${topic}. `).join('') + template);
}
