/** As much of an AbortSignal as our own requests need. */
export interface Abortable {
  readonly aborted: boolean;
  readonly reason: unknown;
  addEventListener(type: 'abort', listener: () => void): void;
  removeEventListener(type: 'abort', listener: () => void): void;
}

interface Owner {
  readonly signal?: AbortSignal;
}

const OWNER = Symbol('owner of the signal');

/**
 * One getter for every call. V8 keeps getters in its old generation, so one that closed over a call would hold that
 * call's messages in memory until the next full collection.
 */
const SIGNAL: PropertyDescriptor = {
  enumerable: true,
  configurable: true,
  get(this: { [OWNER]: Owner }): AbortSignal | undefined {
    return this[OWNER].signal;
  },
};

/** Makes `target[key]` the owner's signal, which is only asked for when it is read. A spread of `target` keeps it. */
export function withLazySignal<T extends object>(target: T, key: keyof T, owner: Owner): T {
  Object.defineProperty(target, OWNER, { value: owner });
  return Object.defineProperty(target, key, SIGNAL);
}

/** What ends a request, without making its signal if its owner can stand in for that. */
export function abortableOf(request: Owner): Abortable | undefined {
  const owner = (request as { [OWNER]?: Owner | Abortable })[OWNER];
  return owner && 'aborted' in owner ? owner : request.signal;
}
