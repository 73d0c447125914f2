// The requests that are timed: as Cuecard takes them, and as they are once their prompt is expanded.
const RUBRIC = 'Judge the reply on accuracy, tone and completeness, and say which rule decided it. '.repeat(12);
const QUESTION = 'Thanks for writing in. I have reset your password, and a link is on its way to you now.';
const OUTPUT = {
  type: 'object',
  properties: { reasoning: { type: 'string' }, verdict: { type: 'string', enum: ['pass', 'fail'] } },
  required: ['reasoning', 'verdict'],
  additionalProperties: false,
};

export const API_KEY = 'sk-loopback-benchmark-key';
export const ANSWER = JSON.stringify({
  reasoning: 'It is polite and it solves the problem. '.repeat(8),
  verdict: 'pass',
});

export const PROMPT = { name: 'grader', template: `You grade {{subject}}. ${RUBRIC}`, output: OUTPUT };

const system = `You grade replies. ${RUBRIC}`;
const question = { role: 'user', content: QUESTION };
const prompt = { id: 'grader', variables: { subject: 'replies' } };
const format = { name: 'response', strict: true, schema: OUTPUT };

function chat({ provider = 'openai', model = 'gpt-5.6', ...fields }) {
  const messages = [{ role: 'system', content: system }, question];
  return {
    provider,
    path: '/v1/chat/completions',
    own: { model: `${provider}/${model}`, prompt, messages: [question], ...fields },
    expanded: { model, messages, response_format: { type: 'json_schema', json_schema: format }, ...fields },
  };
}

export const WORK = {
  chat: { name: 'Chat Completions', ...chat({}) },
  responses: {
    name: 'Responses, ids stored',
    provider: 'openai',
    path: '/v1/responses',
    own: { model: 'gpt-5.6', prompt, input: [question] },
    expanded: {
      model: 'gpt-5.6',
      instructions: system,
      input: [question],
      text: { format: { type: 'json_schema', ...format } },
    },
  },
  streamed: { name: 'streamed in 40 chunks', ...chat({ stream: true }) },
  translated: {
    name: 'translated for Anthropic',
    ...chat({ provider: 'anthropic', model: 'claude-sonnet-4-5', max_tokens: 500 }),
  },
};
