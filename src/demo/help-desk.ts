import type { PromptDraft } from '../prompt/index.js';
import type { AgentDraft } from '../store/index.js';
import type { Audience, DemoCase } from './traffic.js';

/** The prompts, agents and users of an invented help desk. */

const TRIAGE_OUTPUT = {
  type: 'object',
  properties: {
    summary: { type: 'string' },
    queue: { enum: ['billing', 'delivery', 'account', 'other'] },
    urgent: { type: 'boolean' },
    confidence: { type: 'number', minimum: 0, maximum: 1 },
  },
  required: ['summary', 'queue', 'urgent', 'confidence'],
  additionalProperties: false,
};

export const AGENTS: AgentDraft[] = [
  {
    id: 'ticket-triage',
    name: 'Ticket triage',
    type: 'classifier',
    domain: 'support',
    description: 'Send each ticket to the right queue.',
    output: TRIAGE_OUTPUT,
  },
  {
    id: 'reply-writer',
    name: 'Reply writer',
    type: 'writer',
    domain: 'support',
    description: 'Draft a reply from the policy.',
  },
  {
    id: 'billing-writer',
    name: 'Billing reply writer',
    type: 'writer',
    domain: 'billing',
    description: 'Draft a reply about a charge.',
  },
  { id: 'note-taker', name: 'Note taker', type: 'summarizer', description: 'Sum up a call in three lines.' },
];

export const TONE: PromptDraft = {
  name: '_tone',
  description: 'The house style, shared by every writer',
  template: 'Write plainly, in short sentences. Apologise once at most, and never blame the customer.',
};

export const TRIAGE: PromptDraft = {
  name: 'support/triage',
  description: 'Sorts tickets into queues',
  bind: { agentType: 'classifier', domain: 'support' },
  template: `You sort the support tickets of {{company}} into queues.

- billing: charges, refunds and invoices
- delivery: late, lost or damaged orders
- account: signing in, passwords and personal data
- other: anything else

A ticket is urgent if the customer is losing money or is locked out.`,
  variables: { company: { type: 'string', default: 'the shop', description: 'Whose tickets these are' } },
  examples: [
    {
      input: 'My order never came.',
      output: { summary: 'Order missing', queue: 'delivery', urgent: false, confidence: 0.95 },
    },
  ],
  output: TRIAGE_OUTPUT,
  signals: { confidence: 'confidence', grounding: { confidence: 'exempt' } },
  settings: { temperature: 0 },
};

export const REPLY: PromptDraft = {
  name: 'support/reply',
  description: 'Drafts a reply from the policy',
  bind: { agentType: 'writer' },
  template: `You answer customers on the {{plan}} plan. Use only this policy:

{{policy}}

{{> tone}}`,
  variables: {
    plan: { type: 'string', default: 'free' },
    policy: { type: 'string', default: 'Returns are free within 30 days.', description: 'The passage that applies' },
  },
};

export const BILLING_REPLY: PromptDraft = {
  ...REPLY,
  name: 'billing/reply',
  description: 'Drafts a reply about a charge',
  bind: { agentType: 'writer', domain: 'billing' },
  template: `You answer questions about charges, for customers on the {{plan}} plan. Use only this policy:

{{policy}}

Quote amounts exactly, and never promise a refund that the policy does not give.
{{> tone}}`,
};

export const TRANSLATE: PromptDraft = {
  name: 'tools/translate',
  description: 'Translates a reply. Called by name',
  template:
    '{{role "system"}}\nTranslate into {{language}}. Keep names and amounts as they are.\n{{role "user"}}\n{{text}}',
  variables: { language: { type: 'string', default: 'French' }, text: { type: 'string', required: true } },
};

function ticket(input: string, right: { summary: string; queue: string; urgent: boolean }, doubt = 0.7): DemoCase {
  return { input, right: { ...right, confidence: 0.93 }, wrong: { ...right, queue: 'other', confidence: doubt } };
}

export const TRIAGING: Audience = {
  agent: 'ticket-triage',
  metric: 'correct',
  cases: [
    ticket('I was charged twice this month.', { summary: 'Double charge', queue: 'billing', urgent: true }),
    ticket('The box arrived crushed and the lamp is broken.', {
      summary: 'Damaged order',
      queue: 'delivery',
      urgent: false,
    }),
    ticket('The reset link never arrives, so I cannot sign in.', {
      summary: 'Locked out',
      queue: 'account',
      urgent: true,
    }),
    ticket('Could you put our VAT number on the invoice?', {
      summary: 'Invoice change',
      queue: 'billing',
      urgent: false,
    }),
    ticket('Please delete everything you hold on me.', { summary: 'Erasure request', queue: 'account', urgent: false }),
    ticket(
      'Tracking says delivered, but nothing is here and I already paid.',
      { summary: 'Parcel missing', queue: 'delivery', urgent: true },
      0.45,
    ),
  ],
  quality: {
    'support/triage@1': { accuracy: 0.84, latencyMs: 540, sloppy: 0.12, unusable: 0.04, outage: 0.005 },
    'support/triage@2': { accuracy: 0.87, latencyMs: 560, sloppy: 0.05, unusable: 0.02, outage: 0.005 },
    'support/triage@3': { accuracy: 0.92, latencyMs: 560, sloppy: 0.04, unusable: 0.02, outage: 0.005 },
  },
};

/** Each wrong reply states a figure that the policy does not, which the hallucination proxy finds. */
export const WRITING: Audience = {
  agent: 'reply-writer',
  metric: 'helpful',
  cases: [
    {
      input: 'Can I still return these shoes?',
      context: { plan: 'free', policy: 'Returns are free within 30 days of delivery.' },
      right: 'Yes, if they arrived in the last 30 days. The return is free.',
      wrong: 'Yes. You have 90 days, and we add a $15 voucher.',
    },
    {
      input: 'How long does express delivery take?',
      context: { plan: 'plus', policy: 'Express orders arrive in 2 working days and cost $9.' },
      right: 'It takes 2 working days, and costs $9.',
      wrong: 'It takes 24 hours, and costs $12.',
    },
    {
      input: 'When will my refund arrive?',
      domain: 'billing',
      context: { plan: 'plus', policy: 'Refunds reach the original card within 5 working days.' },
      right: 'It will be on your card within 5 working days.',
      wrong: 'It will be on your card within 48 hours.',
    },
  ],
  quality: {
    'support/reply@1': { accuracy: 0.95, latencyMs: 1400, outage: 0.01 },
    'billing/reply@1': { accuracy: 0.97, latencyMs: 1500, outage: 0.01 },
  },
};
