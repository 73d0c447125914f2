// The prompts that the jobs work on: about 1.5 KB each, no two alike.
const RULES = [
  'Quote the clause that decides the matter, and give its number.',
  'Wenn der Kunde auf Deutsch schreibt, antworte höflich auf Deutsch.',
  'Never promise a refund above {{limit}}; say who can approve one.',
  '{{#if notes}}Earlier notes on this case: {{notes}}{{/if}}',
  'Prefer “we” to “I”, and keep each paragraph under four lines.',
];

export const range = (length, make) => Array.from({ length }, (_, index) => make(index));
export const nameOf = (index) => `team-${index % 40}/case-${index}`;

export const rubric = (seed, lines = 22) =>
  `You review {{subject}}, under policy ${seed}.\n${range(lines, (line) => `${line + 1}. ${RULES[(line + seed) % RULES.length]}\n`).join('')}`;

/** Equal seeds give equal schemas. */
export const schemaOf = (seed) => ({
  type: 'object',
  properties: {
    reasoning: { type: 'string' },
    verdict: { type: 'string', enum: ['pass', 'fail'] },
    [`findings${seed}`]: {
      type: 'array',
      items: { type: 'object', properties: { rule: { type: 'integer' }, quote: { type: 'string' } } },
    },
  },
  required: ['reasoning', 'verdict'],
});

export const VARIABLES = { subject: 'a reply', limit: '€50' };

export const draft = (index, schemaSeed = 0) => ({
  name: nameOf(index),
  template: rubric(index),
  output: schemaOf(schemaSeed),
  variables: Object.fromEntries(Object.entries(VARIABLES).map(([name, value]) => [name, { default: value }])),
  bind: { agentType: 'evaluator', domain: `domain-${index}` },
});

export const fill = (cuecard, { size }) => cuecard.prompts.push({ prompts: range(size, (index) => draft(index)) });
