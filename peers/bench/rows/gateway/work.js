// The requests that are timed: as Cuecard takes them, and as they are once their prompt is expanded.
const RUBRIC = 'Judge the reply on accuracy, tone and completeness, and say which rule decided it. '.repeat(12);
const QUESTION = 'Thanks for writing in. I have reset your password, and a link is on its way to you now.';
const OUTPUT = {
  type: 'object',
  properties: { reasoning: { type: 'string' }, verdict: { type: 'string', enum: ['pass', 'fail'] } },
  required: ['reasoning', 'verdict'],
  additionalProperties: false,
};

export const ANSWER = 'It is polite and it solves the problem. '.repeat(8);
export const JSON_ANSWER = JSON.stringify({ reasoning: ANSWER, verdict: 'pass' });

export const PROMPTS = [
  { name: 'text', template: `You grade {{subject}}. ${RUBRIC}` },
  { name: 'schema', template: `You grade {{subject}}. ${RUBRIC}`, output: OUTPUT },
];

const system = `You grade replies. ${RUBRIC}`;
const question = { role: 'user', content: QUESTION };
const prompt = (id) => ({ id, variables: { subject: 'replies' } });
const format = { name: 'response', strict: true, schema: OUTPUT };

function chat({ id = 'text', provider = 'openai', model = 'gpt-5.6', ...fields }) {
  const messages = [{ role: 'system', content: system }, question];
  const schema = id === 'schema' && { response_format: { type: 'json_schema', json_schema: format } };
  return {
    provider,
    path: '/v1/chat/completions',
    own: { model: `${provider}/${model}`, prompt: prompt(id), messages: [question], ...fields },
    expanded: { model, messages, ...schema, ...fields },
  };
}

export const WORK = {
  chat: { name: 'Chat Completions', target: 5, ...chat({}) },
  responses: {
    name: 'Responses with a schema, ids stored',
    target: 2,
    provider: 'openai',
    path: '/v1/responses',
    own: { model: 'gpt-5.6', prompt: prompt('schema'), input: [question] },
    expanded: {
      model: 'gpt-5.6',
      instructions: system,
      input: [question],
      text: { format: { type: 'json_schema', ...format } },
    },
  },
  // Portkey 1.15 is left out: on Node 20 it fails this request, writing to a response's immutable headers.
  streamed: { name: 'streamed in 40 chunks', ...chat({ stream: true }) },
  translated: {
    name: 'translated for Anthropic',
    target: 2,
    ...chat({ provider: 'anthropic', model: 'claude-sonnet-4-5', max_tokens: 500 }),
  },
};
