// Partial objects from a stream. Both readers take their chunks from an async iterator, as they would from a model.
import { report, schema } from './gate.js';

const CHUNK = 16;

function stream(chunks) {
  let next = 0;
  return {
    [Symbol.asyncIterator]: () => ({ next: async () => ({ done: next === chunks.length, value: chunks[next++] }) }),
  };
}

export const rows = [
  {
    name: 'Partial objects, 100 KB in 16-byte chunks',
    input: (index) => report(100_000, index).match(new RegExp(`.{1,${CHUNK}}`, 'gs')),
    contenders: {
      async cuecard() {
        const { createPartialReader } = await import('cuecard/gate');
        return async (chunks) => {
          const reader = createPartialReader(schema);
          let latest;
          for await (const chunk of stream(chunks)) if (reader.push(chunk)) latest = reader.value;
          return latest;
        };
      },
      async jsonriver() {
        const { parse } = await import('jsonriver');
        return async (chunks) => {
          let latest;
          for await (const value of parse(stream(chunks))) latest = value;
          return latest;
        };
      },
    },
    targets: { jsonriver: 2 },
  },
];
