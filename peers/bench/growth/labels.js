// Moving a label: among many labels, and as a server's client sees it.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { openCuecard } from 'cuecard';
import { startServer } from 'cuecard/server';
import { median } from '../harness/figures.js';
import { range, rubric } from '../jobs/prompts.js';
import { newPath, timed } from './measure.js';

const name = 'veteran';
const KEY = 'the-admin-key-of-this-benchmark';
const versions = (count, labelsOf = () => []) =>
  range(count, (index) => ({ prompt: { name, template: rubric(index) }, version: index + 1, labels: labelsOf(index) }));

async function promotionAmong(labels, versionCount) {
  const cuecard = await openCuecard(newPath('.db'));
  const each = labels / versionCount;
  await cuecard.prompts.push({ imports: versions(versionCount, (at) => range(each, (n) => `tenant-${at}-${n}`)) });
  const times = [];
  for (let round = 0; round < 21; round++)
    times.push(await timed(() => cuecard.prompts.promote(name, 1 + (round % 2))));
  await cuecard.close();
  return median(times);
}

/** What a server sends its client for one move, counted by a proxy between them. */
async function bytesOfMove(versionCount) {
  const server = await startServer({ url: ':memory:', port: 0, adminKey: KEY, logLevel: 'silent' });
  await server.cuecard.prompts.push({ imports: versions(versionCount) });
  await server.cuecard.prompts.promote(name, 1);
  let bytes = 0;
  const { hostname, port } = new URL(server.url);
  const proxy = createServer((socket) => {
    const upstream = connect(Number(port), hostname).on('data', ({ length }) => (bytes += length));
    for (const end of [socket, upstream]) end.on('error', () => {});
    socket.pipe(upstream).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
  const client = await openCuecard(`http://127.0.0.1:${proxy.address().port}`, { key: KEY, serverless: true });
  await server.cuecard.prompts.promote(name, 2);
  bytes = 0;
  await client.refresh();
  const sent = bytes;
  if ((await client.resolve({ prompt: { id: name } })).version !== 2) throw new Error('The move did not arrive.');
  await client.close();
  await server.close();
  return sent;
}

const promotions = (description, versionsFor) => ({
  name: `A promotion among # labels, ${description}`,
  size: 2000,
  async measure(size) {
    const among = (labels) => promotionAmong(labels, versionsFor(labels));
    const value = await among(size);
    return [{ unit: 'micros', value, against: `among ${size / 20}`, baseline: await among(size / 20), limit: 20 }];
  },
});

export const rows = [
  {
    name: 'Sent to a client for a label move among # versions',
    size: 1000,
    async measure(size) {
      const [value, baseline] = [await bytesOfMove(size), await bytesOfMove(2)];
      return [{ unit: 'bytes', value, against: 'among 2', baseline, limit: 1.1 }];
    },
  },
  promotions('on 2 versions', () => 2),
  promotions('a version each', (labels) => labels),
];
