import { LimitError, NotFoundError } from '../../core/index.js';
import { type JsonObject, objectOf, objectsOf, stringOf } from '../../data/index.js';
import type { UpstreamId } from '../../store/index.js';
import { mistyped, RequestError } from './errors.js';
import { optionalString } from './fields.js';
import type { Ownership } from './ownership.js';
import { resourcesIn, resourcesMadeBy } from './resources.js';

/** As long as OpenAI keeps a response. It keeps a conversation until that is deleted. */
const RESPONSE_LIFE_MS = 30 * 86_400_000;
const FOR_EVER = Number.MAX_SAFE_INTEGER;
/** Anything else names nothing that we have seen, and is not worth a query. */
const ID = /^[!-~]{1,2048}$/;

const MAX_REFERENCES = 10_000;
/** Stands for a key as the owner of what the operator shares, so that no key that uses it can claim it. */
const OPERATOR = '';

/** An earlier response or a conversation that a request continues. */
export interface ResponseChain {
  conversation?: string;
  /** See `UpstreamId`. */
  turns: string;
}

/** One key's share of what the provider holds. */
export class Owner {
  readonly #ownership: Ownership;
  readonly #keyId: string;
  readonly #sharedIds: readonly string[];

  constructor(ownership: Ownership, keyId: string, sharedIds: readonly string[]) {
    this.#sharedIds = sharedIds;
    this.#ownership = ownership;
    this.#keyId = keyId;
  }

  /** Throws unless this key created everything that a request refers to. Gives the chain, if it continues one. */
  async checkReferences(body: JsonObject, items: unknown): Promise<ResponseChain | undefined> {
    await this.checkResources(resourcesIn(body));
    const previous = optionalString(body.previous_response_id, 'previous_response_id') || undefined;
    const conversation = conversationOf(body);
    const itemIds = objectsOf(Array.isArray(items) ? items : [items])
      .filter(isLookedUp)
      .map(({ id }) => String(id));
    if (previous === undefined && conversation === undefined && itemIds.length === 0) return undefined;

    checkCount(itemIds);
    const owned = await this.#find([previous ?? [], conversation ?? [], itemIds].flat());
    if (previous !== undefined && !owned.has(previous)) {
      const message = `${notFound('Previous response', previous)} ${NOT_STORED}`;
      throw new RequestError('previous_response_id', message, 'previous_response_not_found');
    }
    if (conversation !== undefined && !owned.has(conversation)) {
      throw new NotFoundError('conversation', notFound('Conversation', conversation));
    }
    const foreign = itemIds.find((id) => !owned.has(id));
    if (foreign !== undefined) throw new NotFoundError('item', `${notFound('Item', foreign)} ${NOT_STORED}`);
    const chained = owned.get(conversation ?? previous ?? '');
    return chained && { conversation, turns: chained.turns };
  }

  /** Throws unless each file, vector store or container was made by this key's calls, or is shared by the operator. */
  async checkResources(ids: readonly string[]): Promise<void> {
    const unnamed = ids.filter((id) => !this.#sharedIds.includes(id));
    if (unnamed.length === 0) return;
    checkCount(unnamed);
    const claims = await this.#ownership.find(unnamed.filter((id) => ID.test(id)));
    const prefixes = this.#sharedIds.filter((name) => name.endsWith('*')).map((name) => name.slice(0, -1));
    for (const id of unnamed) {
      const keyId = claims.get(id)?.keyId ?? OPERATOR;
      if (keyId === this.#keyId) continue;
      if (keyId !== OPERATOR || !ID.test(id) || !prefixes.some((prefix) => id.startsWith(prefix))) {
        throw new NotFoundError('resource', `${notFound('File, vector store or container', id)} ${NOT_SHARED}`);
      }
      if (!claims.has(id)) this.#ownership.claim({ id, keyId, turns: '', expiresAt: FOR_EVER });
    }
  }

  async require(kind: 'Response' | 'Conversation', id: string): Promise<void> {
    if (!(await this.#find([id])).has(id)) throw new NotFoundError(kind.toLowerCase(), notFound(kind, id));
  }

  /** Takes a response and its items. Of one that is not stored, only the items that a client cannot send back whole. */
  claimResponse(response: JsonObject, { stored, turns }: { stored: boolean; turns: string }): void {
    if (stored) this.#claim(response.id, turns, Date.now() + RESPONSE_LIFE_MS);
    this.claimItems(response, stored);
  }

  /** A background response has its items only when it is fetched. */
  claimItems(response: JsonObject, stored = true): void {
    const expiresAt = Date.now() + RESPONSE_LIFE_MS;
    for (const item of objectsOf(response.output)) {
      if (stored || isLookedUp(item)) this.#claim(item.id, '', expiresAt);
      for (const id of resourcesMadeBy(item)) this.#claim(id, '', FOR_EVER);
    }
  }

  /** Waits for the store, because the conversation's next turn may read this on another replica. */
  claimConversation(id: unknown, turns: string): Promise<void> {
    this.#claim(id, turns, FOR_EVER);
    return this.#ownership.flush();
  }

  release(id: string): void {
    this.#claim(id, '', 0);
  }

  #claim(id: unknown, turns: string, expiresAt: number): void {
    if (typeof id === 'string' && ID.test(id)) this.#ownership.claim({ id, keyId: this.#keyId, turns, expiresAt });
  }

  /** Those of `ids` that this key created and that have not expired. */
  async #find(ids: string[]): Promise<Map<string, UpstreamId>> {
    const claims = await this.#ownership.find(ids.filter((id) => ID.test(id)));
    return new Map([...claims].filter(([, { keyId, expiresAt }]) => keyId === this.#keyId && expiresAt > Date.now()));
  }
}

const NOT_STORED =
  'Only openai/ models store their replies: for others, set `store` to false and send the earlier turns whole.';

const NOT_SHARED = "The server's operator can share one with every key by naming it in CUECARD_SHARED_IDS.";

function checkCount(ids: readonly string[]): void {
  if (ids.length <= MAX_REFERENCES) return;
  throw new LimitError(`A request may refer to ${MAX_REFERENCES} stored items at most. Compact the conversation.`);
}

function notFound(kind: string, id: string): string {
  return `${kind} with id '${id.slice(0, 200)}' not found among those that this key created.`;
}

function conversationOf({ conversation }: JsonObject): string | undefined {
  if (conversation == null) return undefined;
  const id = stringOf(conversation) ?? stringOf(objectOf(conversation).id);
  if (id === undefined) throw mistyped('conversation', 'an id, or an object with one');
  return id;
}

/** Whether the provider would fill the item in from its own storage, as it does for a reference or for reasoning. */
export function isLookedUp(item: JsonObject): boolean {
  if (item.id == null) return false;
  const type = String(item.type ?? (item.role ? 'message' : 'item_reference'));
  if (type === 'item_reference') return true;
  if (type === 'message') return !item.content;
  if (type === 'reasoning') return !item.encrypted_content;
  // These are written by the client, or carry all that they hold.
  return !(item.encrypted_content || item.call_id || type === 'mcp_approval_response');
}
