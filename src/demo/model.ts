import { textOf } from '../core/index.js';
import { asText, objectOf, parseJson } from '../data/index.js';
import type { CuecardOptions } from '../engine/index.js';
import { type ModelRequest, simulatedModel } from '../model/index.js';
import { HANDING_OVER, SHORTER_NOTES, TOPICS, TRIAGING, WRITING } from './help-desk.js';
import { GRADING } from './starter.js';
import { PRICES, type Random, seeded } from './traffic.js';

/** What the engine needs for `fillDemo`: made-up prices, and a simulated model that knows the help desk's script. */
export function demoOptions(): CuecardOptions {
  const random = seeded(5);
  const model = simulatedModel('simulated', (request) => {
    const reply = scriptedReply(request, random);
    return reply === undefined ? undefined : asText(reply);
  });
  return { model, prices: PRICES };
}

function scriptedReply({ messages }: ModelRequest, random: Random): unknown {
  const texts = messages.map(textOf);
  const [system = '', input = ''] = [texts[0], texts.at(-1)];
  if (system.includes('You judge one answer')) return judge(objectOf(parseJson(input)).output, random);

  const note = HANDING_OVER.cases.find((it) => it.input === input);
  if (note) return system.includes(SHORTER_NOTES) ? note.shorter : note.right;
  const known = [GRADING, TRIAGING, WRITING].flatMap(({ cases }) => cases).find((it) => it.input === input);
  return known?.right ?? (system.startsWith('You sort the support tickets') ? triage(texts) : undefined);
}

/** It is right about nine times in ten, so reviewers have something to disagree with. */
function judge(output: unknown, random: Random): unknown {
  const isInvented = WRITING.cases.some(({ wrong }) => wrong === output);
  return isInvented === random() < 0.9
    ? { reason: 'It states a figure that the policy does not give.', verdict: 'fail' }
    : { reason: 'Each claim is in the policy.', verdict: 'pass' };
}

/** It places an unfamiliar topic only once the instructions or an example mention it, which is what Improve can find. */
function triage(texts: readonly string[]): unknown {
  const mentions = (word: string) => (text?: string) => text?.toLowerCase().includes(word);
  const topic = TOPICS.find(({ word }) => mentions(word)(texts.at(-1)));
  if (!topic) return undefined;
  const isTaught = texts.slice(0, -1).some(mentions(topic.word));
  return isTaught ? topic.answer : { ...topic.answer, queue: 'other' };
}
