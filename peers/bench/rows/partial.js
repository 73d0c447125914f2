// Partial objects from a stream. Each reader takes its chunks from an async iterator, as it would from a model.
import { report, schema } from './gate.js';

const CHUNK = 16;

function stream(chunks) {
  let next = 0;
  return {
    [Symbol.asyncIterator]: () => ({ next: async () => ({ done: next === chunks.length, value: chunks[next++] }) }),
  };
}

async function cuecard() {
  const { createPartialReader } = await import('cuecard/gate');
  return async (chunks) => {
    const reader = createPartialReader(schema);
    let latest;
    for await (const chunk of stream(chunks)) if (reader.push(chunk)) latest = reader.value;
    return latest;
  };
}

async function jsonriver() {
  const { parse } = await import('jsonriver');
  return async (chunks) => {
    let latest;
    for await (const value of parse(stream(chunks))) latest = value;
    return latest;
  };
}

/** Both libraries stream objects by giving this function of theirs the whole text so far, after every chunk. */
const rereading = (parse) => ({
  async run(chunks) {
    let text = '';
    let latest;
    for await (const chunk of stream(chunks)) {
      text += chunk;
      latest = await parse(text);
    }
    return latest;
  },
  slow: true,
});

async function ai() {
  const { parsePartialJson } = await import('ai');
  return rereading(async (text) => (await parsePartialJson(text)).value);
}

const langchain = async () => rereading((await import('@langchain/core/output_parsers')).parsePartialJson);

const row = (kilobytes, contenders) => ({
  name: `Partial objects, ${kilobytes} KB in ${CHUNK}-byte chunks`,
  input: (index) => report(1000 * kilobytes, index).match(new RegExp(`.{1,${CHUNK}}`, 'gs')),
  contenders,
  targets: { jsonriver: 2 },
});

// Rereading is quadratic, and takes seconds at 100 KB.
export const rows = [row(10, { cuecard, jsonriver, ai, langchain }), row(100, { cuecard, jsonriver })];
