import {
  type Answers,
  enforce,
  frame,
  type ProviderCall,
  type ProviderServer,
  type Reply,
  startLoopback,
  subschemas,
  textIn,
  type Wire,
} from './loopback.js';

const PARAMETERS = [
  'contents',
  'systemInstruction',
  'generationConfig',
  'tools',
  'toolConfig',
  'safetySettings',
  'cachedContent',
  'labels',
  'serviceTier',
];
const SCHEMA_FIELDS =
  `type format title description nullable enum items properties required anyOf propertyOrdering minItems
  maxItems minLength maxLength minimum maximum pattern default`.split(/\s+/);
const STATUSES: Record<number, string> = {
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  500: 'INTERNAL',
  503: 'UNAVAILABLE',
};
const FINISH_REASONS = { stop: 'STOP', length: 'MAX_TOKENS', refusal: 'SAFETY', filtered: 'SAFETY' };
const SIGNATURE = 'c2lnbmF0dXJl';

/** Simulates the Gemini API's `generateContent` and `streamGenerateContent`. */
export function startGemini(answers: Answers, { apiKey = 'loopback-gemini-key' } = {}): Promise<ProviderServer> {
  const errorBody = ({ status = 400, error }: Wire): Wire => ({
    error: { code: status, message: error?.message ?? 'Failed.', status: STATUSES[status] ?? 'INVALID_ARGUMENT' },
  });
  return startLoopback(
    {
      basePath: '/v1beta',
      keyOf: (headers) => headers['x-goog-api-key'],
      badKey: (key) => ({
        status: 400,
        error: { message: `API key not valid. Please pass a valid API key, not ${key}.` },
      }),
      errorBody,
      read,
      body: (reply) => ending(reply, reply.text),
      frames: (reply) => [
        ...reply.pieces.map((text) =>
          frame({ candidates: [{ content: { role: 'model', parts: [{ text }] }, index: 0 }] }),
        ),
        frame(ending(reply, '')),
      ],
      errorFrame: () => frame(errorBody({ status: 503, error: { message: 'The model is overloaded.' } })),
    },
    answers,
    apiKey,
  );
}

function read({ path, body }: ProviderCall): Partial<ProviderCall> {
  const [, model = '', method] =
    /^\/v1beta\/models\/([^:/]+):(generateContent|streamGenerateContent\?alt=sse)$/.exec(path) ?? [];
  enforce(method, 'Not found.', { status: 404 });
  const stray = Object.keys(body).find((key) => !PARAMETERS.includes(key));
  enforce(!stray, `Invalid JSON payload received. Unknown name "${stray}": Cannot find field.`);
  const { contents, systemInstruction, generationConfig: config = {} } = body;
  const beforeThree = /^gemini-[12]\./.test(model);
  // By the model catalog of `@ai-sdk/google` 4.
  const { thinkingLevel: level, thinkingBudget: budget } = config.thinkingConfig ?? {};
  const levels = ['low', 'medium', 'high', ...(/-pro|^gemini-3\.7-flash$/.test(model) ? [] : ['minimal'])];
  enforce(
    !level || (!beforeThree && levels.includes(level)),
    `Thinking level ${level} is not supported for this model.`,
  );
  enforce(budget !== 0 || !model.includes('-pro'), 'Budget 0 is invalid. This model only works in thinking mode.');
  enforce(contents.length > 0, 'contents is not specified');
  enforce(contents.at(-1).role === 'user', 'Requests ending with a model turn are not supported.');
  contents.forEach(({ role, parts }: Wire, at: number) => {
    enforce(role === 'user' || role === 'model', 'Please use a valid role: user, model.');
    enforce(parts.length > 0 && parts.every(({ text }: Wire) => text !== ''), 'contents.parts must not be empty.');
    const calls = parts.filter((part: Wire) => part.functionCall);
    if (calls.length === 0) return;
    const results = contents[at + 1].parts.filter((part: Wire) => part.functionResponse?.name);
    enforce(
      results.length === calls.length,
      'The number of function response parts must equal that of function call parts.',
    );
    enforce(beforeThree || calls[0].thoughtSignature, 'Function call is missing a thought_signature.');
  });
  const functions = (body.tools ?? []).flatMap((tool: Wire) => tool.functionDeclarations ?? []);
  enforce(
    !(beforeThree && functions.length > 0 && config.responseMimeType),
    "Function calling with a response mime type: 'application/json' is unsupported",
  );
  for (const schema of [config.responseSchema, ...functions.map(({ parameters }: Wire) => parameters)])
    if (schema) enforceSchema(schema);

  const messages = contents.flatMap(({ role, parts }: Wire) => {
    const results = parts.flatMap(({ functionResponse: result }: Wire) =>
      result ? [{ role: 'tool', text: result.response.content }] : [],
    );
    return results.length > 0 ? results : [{ role: role === 'model' ? 'assistant' : role, text: textIn(parts) }];
  });
  if (systemInstruction) messages.unshift({ role: 'system', text: textIn(systemInstruction.parts) });
  return {
    model,
    stream: method !== 'generateContent',
    messages,
    schema: config.responseSchema ?? config.responseJsonSchema,
  };
}

function enforceSchema(schema: Wire): void {
  for (const [node] of subschemas(schema)) {
    const stray = Object.keys(node).find((field) => !SCHEMA_FIELDS.includes(field));
    enforce(!stray, `Unknown name "${stray}" in schema: Cannot find field.`);
    enforce(
      (node.enum ?? []).every((value: Wire) => typeof value === 'string'),
      'schema.enum: only strings are allowed',
    );
    enforce(node.type !== 'array' || node.items, 'schema.items: missing field.');
  }
}

/** A whole reply, or a stream's last frame, whose text has gone before. */
function ending({ toolCalls, reasoning, finish = 'stop', usage }: Reply, text: string): Wire {
  const parts = [
    ...(reasoning ? [{ text: reasoning, thought: true }] : []),
    ...(text ? [{ text }] : []),
    ...toolCalls.map(({ name, arguments: written }, at) => ({
      functionCall: { name, args: JSON.parse(written) },
      ...(at === 0 && { thoughtSignature: SIGNATURE }),
    })),
  ];
  return {
    candidates: [{ content: { role: 'model', parts }, finishReason: FINISH_REASONS[finish], index: 0 }],
    usageMetadata: {
      promptTokenCount: usage.input,
      cachedContentTokenCount: usage.cached,
      candidatesTokenCount: usage.output,
      totalTokenCount: usage.input + usage.output,
    },
  };
}
