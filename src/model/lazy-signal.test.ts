import { expect, it, vi } from 'vitest';
import { withLazySignal } from './lazy-signal.js';

it('asks for the signal only when it is read, as a spread does', () => {
  const owner = new AbortController();
  const read = vi.spyOn(owner, 'signal', 'get');
  const options = withLazySignal({ prompt: 'Hi' }, 'abortSignal', owner);
  expect(read).not.toHaveBeenCalled();
  expect({ ...options }).toStrictEqual({ prompt: 'Hi', abortSignal: owner.signal });
});
