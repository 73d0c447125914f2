// Many calls to the simulated model, and what is recorded of them. Every job ends with its records in the store.
import { writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { evaluate, openCuecard } from 'cuecard';
import { dataFile, model, name, onePrompt, prompt, question, repeat, upload, writeRows } from './calls.js';

const size = 10_000;

async function callAll(cuecard, given) {
  await repeat(given.size, (index) => cuecard.run({ prompt }, question(index), { model }));
  await cuecard.flush();
  return cuecard.recording.stored;
}

async function scoreAll(cuecard, given) {
  const ids = await runIds(given);
  await repeat(given.size, (index) => cuecard.feedback(ids[index], { correct: index % 2 }));
  return scored(await cuecard.runs.stats(name));
}

const idFile = ({ folder }) => join(folder, 'ids.txt');
const runIds = async (given) => (await readFile(idFile(given), 'utf8')).split('\n');
const scored = ({ versions }) => versions[0].feedback.correct.n;

/** The application opens the server as its store, so it calls the model itself and sends the records on. */
const remotely = (work) => async (server, given) => {
  const cuecard = await openCuecard(server.url, { key: server.key, cacheDir: join(given.folder, 'cache') });
  return work(cuecard, given).finally(() => cuecard.close());
};

const scoring = { versions: [name], model, field: 'verdict' };

export const jobs = [
  {
    name: 'Eval of # rows',
    size,
    async prepare(cuecard, given) {
      await onePrompt(cuecard);
      writeRows(given);
    },
    library: async (cuecard, given) => (await evaluate(cuecard, { ...scoring, data: dataFile(given) })).rowCount,
    cli: async (run, given) =>
      (await run('eval', name, '--data', dataFile(given), '--model', model, '--field', scoring.field)).rowCount,
    http: async ({ api }, given) => (await api('/evals/run', { ...scoring, file: await upload(given) })).rowCount,
  },
  {
    name: 'Make and record # calls',
    size,
    prepare: onePrompt,
    library: callAll,
    async http({ api }, given) {
      await repeat(given.size, (index) => api('/run', { prompt, input: question(index), model }));
      return (await api(`/stats?name=${name}`)).versions[0].runs;
    },
  },
  { name: 'Make # calls, and record them on a server', size, prepare: onePrompt, http: remotely(callAll) },
  {
    name: 'Feedback on # runs',
    size,
    async prepare(cuecard, given) {
      await onePrompt(cuecard);
      const ids = [];
      await repeat(given.size, async (index) =>
        ids.push((await cuecard.run({ prompt }, question(index), { model })).id),
      );
      writeFileSync(idFile(given), ids.join('\n'));
    },
    library: scoreAll,
    async http({ api }, given) {
      const ids = await runIds(given);
      await repeat(given.size, (index) => api('/feedback', { runId: ids[index], metrics: { correct: index % 2 } }));
      return scored(await api(`/stats?name=${name}`));
    },
  },
];
