import type {
  ContentBlock,
  GetPromptResult,
  ListPromptsResult,
  Prompt,
  PromptMessage,
} from '@modelcontextprotocol/server';
import { type Catalog, servedVersion } from '../../catalog/index.js';
import { type MediaPart, type Message, NotFoundError } from '../../core/index.js';
import { remember } from '../../data/index.js';
import type { Cuecard } from '../../engine/index.js';
import { filenameOf, sourceOf } from '../../model/index.js';
import { isPartialName, MalformedPromptError, type PromptVersion } from '../../prompt/index.js';
import { argumentsOf, readArguments } from './arguments.js';

/** The SDK's client follows 64 pages unless it is told otherwise. */
const PAGE_SIZE = 1000;

const lists = new WeakMap<Catalog, PromptVersion[]>();

/** The version that a call gets of each prompt, in order of name. Partials are not prompts. */
function livePrompts(catalog: Catalog): PromptVersion[] {
  return remember(lists, catalog, () =>
    [...catalog.prompts.values()]
      .flatMap((entry) => servedVersion(catalog, entry) ?? [])
      .filter(({ name, active, problem }) => active && !problem && !isPartialName(name))
      .sort((a, b) => (a.name < b.name ? -1 : 1)),
  );
}

/** Gives a function that says whether the live prompts have changed since it was last called. A draft is no change. */
export function trackPrompts(cuecard: Cuecard): () => boolean {
  let seen = livePrompts(cuecard.catalog);
  return () => {
    const before = seen;
    seen = livePrompts(cuecard.catalog);
    return seen.length !== before.length || seen.some((version, index) => version !== before[index]);
  };
}

/** The cursor is the last name of the page before, so any replica can give the next one. */
export function listPrompts(catalog: Catalog, cursor = ''): ListPromptsResult {
  const rest = livePrompts(catalog).filter(({ name }) => name > cursor);
  const page = rest.slice(0, PAGE_SIZE);
  return { prompts: page.flatMap(describePrompt), nextCursor: rest.length > PAGE_SIZE ? page.at(-1)?.name : undefined };
}

function describePrompt(version: PromptVersion): Prompt[] {
  try {
    return [{ name: version.name, description: version.description, arguments: argumentsOf(version) }];
  } catch (error) {
    // SQL can store a template that does not compile. `cuecard check` reports it, and it must not hide the others.
    if (error instanceof MalformedPromptError) return [];
    throw error;
  }
}

/** The messages that a run of the live version would send. */
export async function fillPrompt(
  cuecard: Cuecard,
  name: string,
  given: Record<string, string> = {},
): Promise<GetPromptResult> {
  const version = livePrompts(cuecard.catalog).find((live) => live.name === name);
  if (!version) throw new NotFoundError('prompt', `No live prompt is named "${name}". List the prompts again.`);
  const { input, context } = readArguments(version, given);
  const { prompt, messages } = await cuecard.render({ draft: version }, input, { context });
  return {
    description: version.description,
    messages: messages.flatMap(toPromptMessages),
    _meta: { 'cuecard/version': prompt.version },
  };
}

/** MCP has only the roles `user` and `assistant`, and one piece of content in a message. */
function toPromptMessages(message: Message): PromptMessage[] {
  const role = message.role === 'assistant' ? 'assistant' : 'user';
  const parts =
    typeof message.content === 'string' ? [{ type: 'text', text: message.content } as const] : message.content;
  const calls = message.role === 'assistant' ? (message.toolCalls ?? []) : [];
  const blocks: ContentBlock[] = [
    ...parts.map((part): ContentBlock => (part.type === 'text' ? { type: 'text', text: part.text } : toMedia(part))),
    ...calls.map((call): ContentBlock => ({ type: 'text', text: `Calls the tool ${call.name}: ${call.arguments}` })),
  ];
  const origin = role === message.role ? {} : { _meta: { 'cuecard/role': message.role } };
  return blocks
    .filter((block) => block.type !== 'text' || block.text !== '')
    .map((block) => ({ role, content: { ...block, ...origin } }));
}

/** Data goes along, and an address is a link: nothing is downloaded here. */
function toMedia(part: MediaPart): ContentBlock {
  const source = sourceOf(part);
  const { mediaType: mimeType } = source;
  if (source.kind === 'upload')
    return { type: 'text', text: `[The ${part.type} ${source.id}, which a provider holds]` };
  if (source.kind === 'url')
    return { type: 'resource_link', uri: source.url, name: part.filename ?? part.type, mimeType };
  // Clients refuse base64 in its URL-safe form.
  const data = Buffer.from(source.base64, 'base64').toString('base64');
  if (part.type === 'image') return { type: 'image', data, mimeType };
  const uri = `cuecard://file/${encodeURIComponent(filenameOf(part, source))}`;
  return { type: 'resource', resource: { uri, mimeType, blob: data } };
}
