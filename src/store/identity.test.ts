import { expect, it } from 'vitest';
import { eachStore } from '../../test/support/stores.js';

eachStore(({ open, freshUrl }) => {
  it('has an id that is its own, and the same for everyone who opens it', async () => {
    const url = await freshUrl();
    const id = await (await open(url)).identity();
    expect(id).toMatch(/^[0-9a-f]{32}$/);
    expect(await (await open(url)).identity()).toBe(id);
    expect(await (await open()).identity()).not.toBe(id);
  });
});
