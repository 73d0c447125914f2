import { fromPicoschema, type PromptDraft, parsePromptFile, readYaml, type StoredAgent } from '../prompt/index.js';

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
