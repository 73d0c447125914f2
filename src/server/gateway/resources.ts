// Files, vector stores and containers: where a request or a response of OpenAI's names them.
import type { Message } from '../../core/index.js';
import { type JsonObject, objectsOf, own } from '../../data/index.js';
import { isUploadId, type ModelSettings } from '../../model/index.js';

const ID_FIELDS = new Set(['file_id', 'file_ids', 'vector_store_ids', 'container', 'container_id', 'video_id']);
/** With the AI SDK's spellings, and Google's cached content. */
const OPTION_FIELDS = new Set([
  ...ID_FIELDS,
  ...['fileId', 'fileIds', 'vectorStoreIds', 'containerId', 'cachedContent', 'cached_content'],
]);
/** In these the provider looks nothing up: they are the client's own JSON, or say what an earlier reply cited. */
const INERT_FIELDS = new Set([
  ...['prompt', 'metadata', 'arguments', 'headers', 'parameters', 'schema', 'input_schema', 'output_schema'],
  ...['annotations', 'results'],
]);

/** The ids at any depth, so that a kind of tool or item that is new to us is covered too. */
export function resourcesIn(json: unknown, fields = ID_FIELDS): string[] {
  const ids: string[] = [];
  const pending = [json];
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value !== 'object' || value === null) continue;
    for (const [field, inner] of Object.entries(value)) {
      if (INERT_FIELDS.has(field)) continue;
      if (fields.has(field)) for (const named of [inner].flat()) ids.push(...idOf(named));
      pending.push(inner);
    }
  }
  return ids;
}

function idOf(named: unknown): string[] {
  const id = own(named, 'id') ?? named;
  return typeof id === 'string' && id ? [id] : [];
}

/** What a call names in its rendered messages, and in a provider's own options. */
export function resourcesOfCall(messages: readonly Message[], ...settings: (ModelSettings | undefined)[]): string[] {
  const options = settings.map((each) => each?.providerOptions);
  return [...uploadsIn(messages), ...resourcesIn(options, OPTION_FIELDS)];
}

/** What an output item made. A `file_citation` names a file that was searched, and was there before. */
export function resourcesMadeBy(item: JsonObject): string[] {
  const annotations = objectsOf(item.content).flatMap((part) => objectsOf(part.annotations));
  return resourcesIn([item, annotations.filter(({ type }) => type !== 'file_citation')]);
}

/** The uploaded files in rendered messages, which a variable or a template may have put there. */
export function uploadsIn(messages: readonly Message[]): string[] {
  return messages.flatMap(({ content }) =>
    typeof content === 'string'
      ? []
      : content.flatMap((part) => (part.type !== 'text' && isUploadId(part.url) ? part.url : [])),
  );
}
