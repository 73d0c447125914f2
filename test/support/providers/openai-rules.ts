import { enforce, subschemas, type Wire } from './loopback.js';

const SHARED = `model stream stream_options temperature top_p top_logprobs tools tool_choice parallel_tool_calls metadata
  store user safety_identifier service_tier prompt_cache_key prompt_cache_options prompt_cache_retention`;
const PARAMETERS = {
  responses: `${SHARED} input instructions text reasoning max_output_tokens max_tool_calls include previous_response_id
    conversation background truncation prompt context_management`.split(/\s+/),
  chat: `${SHARED} messages response_format reasoning_effort verbosity max_tokens max_completion_tokens stop seed n
    logprobs logit_bias presence_penalty frequency_penalty prediction modalities audio web_search_options`.split(/\s+/),
};

const STRICT_KEYWORDS =
  `$schema $defs definitions $ref type title description enum const anyOf properties required items
  additionalProperties pattern format minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems`.split(
    /\s+/,
  );
const FORMATS = ['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid'];

export function enforceParameters(body: Wire, route: keyof typeof PARAMETERS): void {
  const param = Object.keys(body).find((key) => !PARAMETERS[route].includes(key));
  enforce(!param, `Unknown parameter: '${param}'.`, { code: 'unknown_parameter', param });
}

const EFFORTS: Record<string, string> = {
  'gpt-4.1': '',
  'gpt-5': 'minimal low medium high',
  'gpt-5.4': 'none low medium high xhigh',
  'gpt-5.6': 'none low medium high xhigh max',
  'gpt-6-astra': 'low medium high xhigh max',
};

/** What each model takes, as the capability tables of `@ai-sdk/openai` have it, and the limits on `metadata`. */
export function enforceModel(body: Wire, route: keyof typeof PARAMETERS): void {
  const unsupported = (param: string, holds: unknown): void =>
    enforce(holds, `Unsupported parameter: '${param}' is not supported with this model.`, {
      code: 'unsupported_parameter',
      param,
    });
  const { model, metadata, store, tools } = body;
  enforce(!metadata || route !== 'chat' || store, "The 'metadata' parameter is only allowed when 'store' is enabled.");
  enforce(
    Object.values(metadata ?? {}).every((value) => typeof value === 'string' && value.length <= 512),
    "Invalid 'metadata': string too long.",
  );
  const efforts = EFFORTS[model];
  if (efforts === undefined) return;
  const effort = body.reasoning_effort ?? body.reasoning?.effort;
  unsupported('reasoning.effort', !effort || efforts.split(' ').includes(effort));
  if (!efforts) return;
  for (const param of ['temperature', 'top_p']) unsupported(param, body[param] == null || effort === 'none');
  unsupported('max_tokens', body.max_tokens == null);
  enforce(
    route !== 'chat' || model !== 'gpt-5.6' || !tools?.length || effort === 'none',
    'Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions.',
  );
}

/** The rules for an output format or a function, each of which has a name, a schema and perhaps `strict`. */
export function enforceSchema({ name, strict, schema }: Wire, kind: 'response_format' | 'function'): void {
  enforce(/^[\w-]{1,64}$/.test(name ?? ''), `Invalid name '${name}'.`, { code: 'invalid_value' });
  const rule = (holds: unknown, problem: string): void =>
    enforce(holds, `Invalid schema for ${kind} '${name}': ${problem}.`, { code: 'invalid_json_schema' });
  if (schema === undefined && !strict) return;
  rule(schema.type === 'object' && !schema.anyOf, "the root must be of type 'object'");
  if (!strict) return;
  let properties = 0;
  let enumValues = 0;
  for (const [node, depth] of subschemas(schema)) {
    const names = Object.keys(node.properties ?? {});
    const types = [node.type].flat();
    const stray = Object.keys(node).find((keyword) => !STRICT_KEYWORDS.includes(keyword));
    rule(!stray, `'${stray}' is not permitted`);
    rule(node.type || node.anyOf || node.$ref, "a schema must have a 'type'");
    rule(!node.$ref || Object.keys(node).length === 1, '$ref cannot have keywords beside it');
    rule(!node.format || FORMATS.includes(node.format), `'${node.format}' is not a valid format`);
    rule(!types.includes('array') || node.items, "an array needs 'items'");
    rule(!types.includes('object') || node.additionalProperties === false, "'additionalProperties' must be false");
    rule(
      names.every((property) => node.required?.includes(property)),
      "'required' must name every property",
    );
    rule(!node.enum?.some((value: Wire) => String(value).includes('"')), '" is not allowed in string literals');
    rule(depth <= 10, 'it is nested more than 10 levels deep');
    properties += names.length;
    enumValues += node.enum?.length ?? 0;
  }
  rule(properties <= 5_000 && enumValues <= 1_000, 'it is too large');
}

/** Every call needs its result, and every result its call. */
export function enforceToolResults(callIds: string[], resultIds: string[]): void {
  const unanswered = callIds.find((id) => !resultIds.includes(id));
  const unasked = resultIds.find((id) => !callIds.includes(id));
  enforce(!unanswered, `No tool output found for function call ${unanswered}.`);
  enforce(!unasked, `No tool call found for function call output with call_id ${unasked}.`);
}
