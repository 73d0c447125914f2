import type { PromptDraft } from '../prompt/index.js';
import type { Case } from './actor.js';
import { STARTER } from './starter.js';
import type { Audience } from './traffic.js';

const passes = (input: string, why: string, whyNot: string): Case => ({
  input,
  right: { reasoning: why, verdict: 'pass' },
  wrong: { reasoning: whyNot, verdict: 'fail' },
});

const fails = (input: string, why: string, whyNot: string): Case => ({
  input,
  right: { reasoning: why, verdict: 'fail' },
  wrong: { reasoning: whyNot, verdict: 'pass' },
});

export const VAGUE_REPLY = fails(
  STARTER.input,
  'Courteous, but it gives no answer and no next step.',
  'Friendly and polite.',
);

export const GOOD_REPLY = passes(
  'That was our mistake. Your refund will arrive by Friday.',
  'It owns the fault and gives a date.',
  'It is rather short.',
);

/** The starter agent's users. The skills are invented, and a rollout has to find them out from the feedback. */
export const GRADING: Audience = {
  agent: STARTER.agent,
  metric: 'correct',
  cases: [
    VAGUE_REPLY,
    GOOD_REPLY,
    passes(
      'I have reset your password. The email should reach you within a minute.',
      'It states the fix and when to expect it.',
      'It does not apologise.',
    ),
    passes(
      'The parcel went to your old address. A new one ships today.',
      'It gives the cause and the next step.',
      'It has no greeting.',
    ),
    passes(
      'Yes, you can export to CSV: the button is under Reports, and the file is ready at once.',
      'A direct answer that says where to go.',
      'It could say more.',
    ),
    fails('You must have typed it in wrong.', 'It blames the customer and offers nothing.', 'It names a likely cause.'),
    fails(
      'We value your feedback and will get back to you soon.',
      'It promises nothing definite.',
      'It promises to follow up.',
    ),
    fails('That is not our department.', 'It gives no answer and no one to ask.', 'It is clear and brief.'),
  ],
  skills: {
    'grader@1': { accuracy: 0.78, latencyMs: 820, sloppy: 0.08, unusable: 0.02 },
    'grader@2': { accuracy: 0.5, latencyMs: 790, sloppy: 0.08, unusable: 0.02 },
    'grader@3': { accuracy: 0.93, latencyMs: 830, sloppy: 0.04, unusable: 0.01 },
  },
};

/** Two edits that both sound like improvements. The first does harm. */
export const EDITS = [
  { note: 'Be less harsh', rule: 'When in doubt, give the writer the benefit of it.' },
  { note: 'Catch empty promises', rule: 'A promise with no date is not a next step.' },
] as const;

export function withRule(prompt: PromptDraft, rule: string): PromptDraft {
  return { ...prompt, template: `${prompt.template.trimEnd()}\n${rule}` };
}
