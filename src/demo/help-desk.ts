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
  { id: 'handover-writer', name: 'Handover writer', description: 'Brief the colleague who takes a ticket over.' },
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

export const ACME_REPLY: PromptDraft = {
  ...REPLY,
  name: 'tenants/acme-reply',
  description: 'Drafts a reply in the voice of one tenant',
  bind: { agentType: 'writer', tenant: 'acme' },
  template: `${REPLY.template}\nSign as the Acme team.`,
};

export const HANDOVER: PromptDraft = {
  name: 'support/handover',
  description: 'Briefs the next colleague on a ticket',
  bind: { agentId: 'handover-writer' },
  template: 'Write a note for the colleague who takes this ticket over. Say what happened, and what is left to do.',
};
export const SHORTER_NOTES = 'Put what is left to do first, and keep to one line.';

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
  feature: 'inbox',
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
  feature: 'replies',
  model: 'simulated/large',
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
    'support/reply@1': { accuracy: 0.88, latencyMs: 1400, outage: 0.01 },
    'support/reply@2': { accuracy: 0.97, latencyMs: 1450 },
    'tenants/acme-reply@1': { accuracy: 0.96, latencyMs: 1400, outage: 0.01 },
    'billing/reply@1': { accuracy: 0.97, latencyMs: 1500, outage: 0.01 },
  },
};

const handover = (input: string, right: string, shorter: string) => ({ input, right, wrong: right, shorter });

/** `shorter` is the note that the edit `SHORTER_NOTES` gives. Which is better is for a person to say. */
export const HANDING_OVER = {
  agent: 'handover-writer',
  metric: 'useful',
  feature: 'inbox',
  cases: [
    handover(
      'Charged twice in May. One charge is refunded, and the bank fee is not.',
      'The customer was charged twice in May. We have refunded one charge. The bank fee is still open.',
      'Refund the bank fee: the double charge of May is already paid back.',
    ),
    handover(
      'Lamp arrived broken. Photos received. Wants a new one, not money.',
      'A lamp arrived broken, and the customer has sent photos. They would like a replacement.',
      'Ship a new lamp: the photos are in, and they want no refund.',
    ),
    handover(
      'Locked out. The reset mail bounces, since the address has a typo.',
      'The customer cannot sign in. Our reset mail bounces because of a typo, so the address needs correcting.',
      'Correct the typo in their address, then send the reset mail again.',
    ),
    handover(
      'Parcel is marked delivered but missing. The carrier will answer by Friday.',
      'The parcel is marked as delivered, but the customer does not have it. We have asked the carrier.',
      'Chase the carrier on Friday about the missing parcel.',
    ),
    handover(
      'Asked for erasure. Identity confirmed. One order is still open.',
      'The customer wants their data erased, and we have confirmed who they are. Wait until their open order closes.',
      'Erase their data.',
    ),
  ],
  quality: { 'support/handover@1': { accuracy: 1, latencyMs: 900 } },
} satisfies Audience;

/** A conversation, as what the customer says and what the writer answers. */
export const CONVERSATION: readonly DemoCase[] = [
  ['Hello. Can I still return these shoes?', 'Yes, if they arrived in the last 30 days.'],
  ['They came last week. What does it cost?', 'Nothing. The return is free.'],
  ['Good. And if I have lost the box?', 'The policy does not say, so I will find out and write back.'],
].map(([input = '', right]) => ({ input, right, wrong: right, context: WRITING.cases[0]?.context }));

const topic = (word: string, summary: string, queue: string) => ({
  word,
  answer: { summary, queue, urgent: false, confidence: 0.9 },
});

/** The triage prompt mentions only the first two. */
export const TOPICS = [
  topic('invoice', 'Invoice question', 'billing'),
  topic('password', 'Password question', 'account'),
  topic('gift card', 'Gift card question', 'billing'),
  topic('subscription', 'Subscription question', 'billing'),
  topic('pickup locker', 'Locker question', 'delivery'),
  topic('customs form', 'Customs question', 'delivery'),
  topic('newsletter', 'Newsletter question', 'account'),
];

const OPENINGS = ['', 'Hello. ', 'Sorry to bother you. ', 'Quick one. '];
const QUESTIONS = [
  (word: string) => `I have a question about my ${word}.`,
  (word: string) => `Something is wrong with the ${word}.`,
  (word: string) => `Who can help me with the ${word}?`,
  (word: string) => `Nobody has answered me about the ${word}.`,
  (word: string) => `How do I change my ${word}?`,
];

/** Tickets with their right answers, for a dataset. */
export const SORTED_TICKETS = OPENINGS.flatMap((opening) =>
  QUESTIONS.flatMap((ask) => TOPICS.map(({ word, answer }) => ({ input: opening + ask(word), expected: answer }))),
);
