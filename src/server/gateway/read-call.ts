import type { IncomingHttpHeaders } from 'node:http';
import { type RunOptions, type RunTarget, unsavedVersion } from '../../agent/index.js';
import { servedAgent } from '../../catalog/index.js';
import type { MediaPart } from '../../core/index.js';
import { isObject, type JsonObject, objectOf, stringOf } from '../../data/index.js';
import type { Cuecard } from '../../engine/index.js';
import type { JsonSchema } from '../../gate/index.js';
import { type PromptReference, parseRef } from '../../prompt/index.js';
import { mediaValue, toMessages } from '../../template/index.js';
import { mistyped, RequestError } from './errors.js';
import { optionalObject, optionalString } from './fields.js';
import type { ClientRequest } from './served-api.js';
import { sharedSchema } from './shared-schema.js';

/** What runs are recorded under when the request names no prompt. */
const NO_PROMPT = { draft: unsavedVersion('(none)', { template: '' }) };
const ANY_OBJECT = { type: 'object' };

export interface GatewayCall {
  target: RunTarget;
  plain: boolean;
  options: RunOptions;
}

/** Reads what a request says to Cuecard, as opposed to the model. */
export function readCall(body: JsonObject, asked: ClientRequest, headers: IncomingHttpHeaders): GatewayCall {
  const header = (name: string): string | undefined => stringOf(headers[`x-cuecard-${name}`]) || undefined;
  const named = optionalString(Array.isArray(body.model) ? body.model.join() : body.model, 'model') || undefined;
  const agent = named?.startsWith('agent/') ? named.slice('agent/'.length) : undefined;
  const ref = named?.startsWith('prompt/') ? named.slice('prompt/'.length) : undefined;
  const field = optionalObject(body.prompt, 'prompt');
  const variables = readVariables(optionalObject(field?.variables, 'prompt.variables'));
  const prompt = readReference(field, { ref, agent });
  const metadata = objectOf(body.metadata);
  const plain = !prompt && agent === undefined;
  if (plain && !named) throw missingModel();

  return {
    target: plain ? NO_PROMPT : { agent, prompt: prompt && { variables, ...prompt } },
    plain,
    options: {
      model: agent === undefined && ref === undefined && named ? named.split(/, */).map(qualify).join() : undefined,
      context: plain ? undefined : prompt ? metadata : { ...metadata, ...variables },
      instructions: asked.instructions || undefined,
      output: readOutput(asked.format),
      unit: header('unit') ?? (stringOf(body.safety_identifier) || stringOf(body.user)),
      sessionId: header('session') ?? stringOf(body.conversation) ?? stringOf(objectOf(body.conversation).id),
      tags: readTags(header('tags')),
      tenant: header('tenant'),
      domain: header('domain'),
      framework: header('framework'),
      executeTools: false,
      // Every OpenAI SDK retries by itself, and is told when that is worth it.
      maxRetries: 0,
    },
  };
}

/** Reads `feature=export, plan=pro`. The runner checks the names and values. */
function readTags(header: string | undefined): Record<string, string> | undefined {
  const tags = header?.split(',').map((tag) => {
    const at = tag.indexOf('=');
    if (at < 0) throw new RequestError('x-cuecard-tags', 'Write tags as "feature=export, plan=pro".');
    return [tag.slice(0, at).trim(), tag.slice(at + 1).trim()];
  });
  return tags && Object.fromEntries(tags);
}

/** A name without a provider is OpenAI's, as it was before the client was pointed here. */
export function qualify(model: string): string {
  return model.includes('/') || model === 'simulated' ? model : `openai/${model}`;
}

export function missingModel(): RequestError {
  const message = "Missing required parameter: 'model'. Name a model, or a prompt that has one.";
  return new RequestError('model', message, 'missing_required_parameter');
}

/** Beside `model: "prompt/…"` or `"agent/…"`, the `prompt` field may hold only variables. The runner checks the rest. */
function readReference(
  field: JsonObject | undefined,
  { ref, agent }: { ref?: string; agent?: string },
): PromptReference | undefined {
  const { id: given, prompt_id: alias, variables: _, ...selector } = field ?? {};
  const id = given ?? alias;
  const selects = Object.values(selector).some((value) => value != null);
  if (ref !== undefined) {
    const reference = parseRef(ref);
    if ((id == null || id === reference.id) && !(selects && ref !== reference.id)) {
      return selects ? { ...selector, ...reference } : reference;
    }
    throw new RequestError('prompt', '`model` and `prompt` both choose a prompt or a version. Keep one of them.');
  }
  if (!field || (id == null && agent !== undefined && !selects)) return undefined;
  if (id == null)
    throw new RequestError('prompt.id', "Missing required parameter: 'prompt.id'.", 'missing_required_parameter');
  if (typeof id !== 'string') throw mistyped('prompt.id', 'a string');
  return { id, ...selector };
}

function readVariables(variables: JsonObject | undefined): JsonObject | undefined {
  if (!variables || !Object.values(variables).some(isObject)) return variables;
  return Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, readValue(name, value)]));
}

function readValue(name: string, value: unknown): unknown {
  const { type, text } = objectOf(value);
  if (type === 'input_text') return optionalString(text, `prompt.variables.${name}.text`);
  if (type !== 'input_image' && type !== 'input_file') return value;
  const [message] = toMessages({ role: 'user', content: [value] }, `prompt.variables.${name}`);
  return mediaValue(message?.content[0] as MediaPart);
}

function readOutput({ type, schema }: ClientRequest['format']): JsonSchema | null | undefined {
  if (type === undefined || type === null || type === 'json_object') return undefined;
  if (type !== 'json_schema') return null;
  if (schema == null) return ANY_OBJECT;
  if (!isObject(schema)) throw mistyped('schema', 'a JSON Schema object');
  return sharedSchema(schema);
}

/** JSON mode asks for less than a stored schema does, so it leaves that in force. Without one, any object will do. */
export async function jsonModeOutput(
  cuecard: Cuecard,
  { target, options }: GatewayCall,
): Promise<JsonSchema | undefined> {
  // The run reports, and records, a target that cannot be resolved.
  const used = await cuecard.resolve(target, options).catch(() => undefined);
  const { catalog } = cuecard;
  const version = catalog.prompts.get(used?.name ?? '')?.versions.find(({ version }) => version === used?.version);
  const agent = servedAgent(catalog, stringOf(objectOf(target).agent) ?? '');
  return (agent?.output ?? version?.output) ? undefined : ANY_OBJECT;
}
