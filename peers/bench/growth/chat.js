// The space that one conversation takes, though each of its runs holds the whole history.
import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { storeWith } from './measure.js';

const text = () => randomBytes(500).toString('hex');

async function sizeOfChat(turns, first = text()) {
  const path = await storeWith(async (cuecard) => {
    await cuecard.prompts.save({ name: 'chat', template: 'Help the customer.', model: 'simulated' });
    let history = [];
    for (let turn = 0; turn < turns; turn++) {
      const input = turn === 0 ? first : text();
      ({ history } = await cuecard.run({ prompt: { id: 'chat' } }, input, { history, sessionId: 'one' }));
    }
  });
  return statSync(path).size;
}

export const rows = [
  {
    name: 'Store a chat of # turns',
    size: 300,
    async measure(size) {
      const empty = await sizeOfChat(0);
      const [value, baseline] = [(await sizeOfChat(size)) - empty, (await sizeOfChat(size / 10)) - empty];
      // Ten times, and a fifth more since a file grows by whole pages.
      return [{ unit: 'bytes', value, against: `${size / 10} turns`, baseline, limit: 12 }];
    },
  },
  {
    name: 'Store a 1 MB image in a chat of # turns',
    size: 20,
    async measure(size) {
      const url = `data:image/png;base64,${randomBytes(750_000).toString('base64')}`;
      const image = [{ role: 'user', content: [{ type: 'image_url', image_url: { url } }] }];
      const value = (await sizeOfChat(size, image)) - (await sizeOfChat(size));
      return [{ unit: 'bytes', value, against: 'the image', baseline: url.length, limit: 1.2 }];
    },
  },
];
