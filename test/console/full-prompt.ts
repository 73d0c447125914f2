import type { PromptContent } from '../../src/prompt/index.js';

/** A prompt with every field that an author can set, in the awkward forms. It includes the partial `_tone`. */
export const FULL_PROMPT: Required<Omit<PromptContent, 'partials'>> = {
  template: 'Grade {{subject}}.\r\n{{> tone}}\r\n\tAt most {{limit}} words.',
  examples: [
    { input: '42', output: { verdict: 'pass' } },
    { input: { ticket: [1, null] }, output: '{"verdict": "fail"}' },
  ],
  variables: {
    subject: { type: 'string', required: true, description: 'What is graded' },
    limit: { type: 'integer', default: 50 },
    prefix: { default: '' },
    extra: { default: null, required: false },
  },
  output: {
    title: 'Grade',
    type: 'object',
    properties: { verdict: { enum: ['pass', 'fail'] }, score: { type: 'number', minimum: 0 } },
    required: ['verdict'],
  },
  tools: [{ name: 'look_up', description: 'Finds a ticket', parameters: { type: 'object', properties: {} } }],
  model: 'simulated',
  settings: { temperature: 0, topP: 0.125, seed: 7, stopSequences: ['END'] },
  bind: { agentType: 'evaluator', agentId: 'reply-grader', domain: 'support', framework: 'v2' },
  signals: { confidence: 'score', grounding: { verdict: 'exempt' } },
  description: 'Grades replies.\nTwo lines.',
  metadata: { owner: { team: 'quality' } },
};
