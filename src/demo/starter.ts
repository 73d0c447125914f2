import { fromPicoschema, type PromptDraft, parsePromptFile, readYaml, type StoredAgent } from '../prompt/index.js';
import type { Audience, DemoCase } from './traffic.js';

/** What `cuecard init` writes, and what the demo runs. */
export const STARTER = {
  agent: 'reply-grader',
  prompt: 'grader',
  input: 'Thanks for getting in touch! We are looking into it.',
} as const;

const AGENT_FILE = `# An agent says what the job is, and what shape its answer has. How to do the job is up to a prompt.
id: reply-grader
name: Reply grader
type: evaluator
description: Grade a reply as pass or fail.
output:
  reasoning: string, why the reply passes or fails
  verdict(enum): [pass, fail]
`;

const PROMPT_FILE = `---
description: Grades a reply against a rubric
# Who gets this prompt. It can also be bound to an agentType, and narrowed to a domain or framework.
bind: { agentId: reply-grader }
input:
  schema:
    subject: string, what is being graded
  default:
    subject: the reply
output:
  schema:
    reasoning: string, why the reply passes or fails
    verdict(enum): [pass, fail]
# Sent as earlier turns of the conversation, and checked against the schema when you push.
examples:
  - input: The link had expired, so I have sent you a new one. It works until tomorrow.
    output: { reasoning: It names the cause and the fix., verdict: pass }
  - input: Please refer to our documentation.
    output: { reasoning: It gives no answer and no place to look., verdict: fail }
---
{{role "system"}}
You are an exacting editor. Grade {{subject}} against this rubric:

1. It answers the question that was asked.
2. It says what happens next, and when.
3. It is courteous, and blames no one.

Pass only what meets all three. Give your reasoning before your verdict.
`;

export const STARTER_FILES: Readonly<Record<string, string>> = {
  'reply-grader.yaml': AGENT_FILE,
  'grader.prompt': PROMPT_FILE,
};

export async function readStarter(): Promise<{ agent: StoredAgent; prompt: PromptDraft }> {
  const [definition] = await readYaml(AGENT_FILE, 'reply-grader.yaml');
  const agent = definition?.value as StoredAgent;
  return {
    agent: { ...agent, output: fromPicoschema(agent.output, []) as StoredAgent['output'] },
    prompt: await parsePromptFile(PROMPT_FILE, { name: STARTER.prompt }),
  };
}

const passes = (input: string, why: string, whyNot: string): DemoCase => ({
  input,
  right: { reasoning: why, verdict: 'pass' },
  wrong: { reasoning: whyNot, verdict: 'fail' },
});

const fails = (input: string, why: string, whyNot: string): DemoCase => ({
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

/** The starter agent's users. Each version's quality is invented, and a rollout has to measure it from the feedback. */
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
  quality: {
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
