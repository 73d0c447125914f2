import { JUDGE_REASON, rubricTemplate } from '../../../src/demo/judges.js';
import { escapeText } from '../../../src/template/index.js';
import type { Input } from '../api/index.js';

export function judgePrompt(name: string, rubric: string): Input<'POST /prompts/save'>['prompt'] {
  return {
    name,
    template: rubricTemplate(escapeText(rubric.trim())),
    output: {
      type: 'object',
      properties: {
        reason: { type: 'string', description: JUDGE_REASON },
        verdict: { type: 'string', enum: ['pass', 'fail'] },
      },
      required: ['reason', 'verdict'],
      additionalProperties: false,
    },
  };
}
