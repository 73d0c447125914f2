import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startOpenAi } from './providers/index.js';

export const JUDGE_VARIANTS = ['Vanilla_NoRules', 'Vanilla', 'Vanilla_2shot', 'Metrics_Reference'] as const;

export interface LlmBarItem {
  id: string;
  pair: string;
  subset: string;
  instruction: string;
  output_a: string;
  output_b: string;
  expected: string;
}

const readLines = (path: string) =>
  readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

const question = ({ instruction, output_a, output_b }: Omit<LlmBarItem, 'id' | 'pair' | 'subset' | 'expected'>) =>
  `Instruction:\n${instruction}\n\nOutput (a):\n${output_a}\n\nOutput (b):\n${output_b}`;

/** A stand-in for one of LLMBar's judge prompts. It names the variant, so that the replay server can tell which. */
export function judgePrompt(variant: (typeof JUDGE_VARIANTS)[number]) {
  const ask = question({ instruction: '{{instruction}}', output_a: '{{output_a}}', output_b: '{{output_b}}' });
  return {
    name: 'judge',
    template: `Say which output follows the instruction better. Variant: ${variant}.{{role "user"}}${ask}`,
    output: { type: 'string', enum: ['Output (a)', 'Output (b)'] },
  };
}

export function llmBarItems(folder: string): LlmBarItem[] {
  return readLines(join(folder, 'items.jsonl'));
}

/**
 * A loopback OpenAI server that answers with what the models really said, as recorded by LLMBar (Zeng et al., MIT).
 * It finds the row and the variant in the messages that it receives. Its models are `GPT-4` and `ChatGPT`.
 */
export function startLlmBarReplay(folder: string) {
  const rows = new Map(llmBarItems(folder).map((item) => [question(item), item.id]));
  const replies = new Map(
    readLines(join(folder, 'replies.jsonl')).map((reply) => [`${reply.model} ${reply.variant} ${reply.id}`, reply]),
  );
  return startOpenAi(({ model, messages }) => {
    const variant = /Variant: (\w+)\./.exec(messages[0]?.text ?? '')?.[1];
    const id = rows.get(messages.find(({ role }) => role === 'user')?.text ?? '');
    const reply = replies.get(`${model} ${variant} ${id}`);
    if (!reply) return { status: 400, error: { message: `Nothing is recorded for ${model}, ${variant}, row ${id}.` } };
    return reply.finish === 'stop' ? reply.text : { text: '', finish: 'filtered' };
  });
}
