// A translated reply is not stored, so what its provider needs back with a tool's result travels with the client: as a
// reasoning item's `encrypted_content`, or in a Chat message's `reasoning_details`.
import { type JsonObject, objectOf, objectsOf, parseJson } from '../../data/index.js';
import type { ModelReply } from '../../model/index.js';
import { isLookedUp } from './owner.js';

const PREFIX = 'cuecard.';

export function writeCarriedState({ providerState, toolCalls }: ModelReply): string | undefined {
  if (!providerState || toolCalls.length === 0) return undefined;
  return PREFIX + Buffer.from(JSON.stringify(providerState)).toString('base64url');
}

export function isCarriedState(text: unknown): text is string {
  return typeof text === 'string' && text.startsWith(PREFIX);
}

/** The client could have changed it, so it may not name reasoning that the provider would look up for another key. */
export function readCarriedState(text: unknown): JsonObject | undefined {
  if (!isCarriedState(text)) return undefined;
  const state = objectOf(parseJson(Buffer.from(text.slice(PREFIX.length), 'base64url').toString()));
  const parts = objectsOf(state.parts).filter(
    ({ type, native }) => type !== 'reasoning' || !isLookedUp({ ...objectOf(native), type }),
  );
  return { ...state, parts };
}
