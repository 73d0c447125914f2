// One of the processes of replicas.js. It does each step that it is sent, and answers with nothing or a failure.
import { openCuecard } from 'cuecard';
import pg from 'pg';
import { fill, nameOf, range } from '../jobs/prompts.js';
import { recordsOf } from './measure.js';

const [url, count] = process.argv.slice(2);
const PROMPTS = 10;
const BATCH = 250;

const caller = await openCuecard(':memory:');
await fill(caller, { size: PROMPTS });
const { store } = await openCuecard(url);
const db = new pg.Client({ connectionString: url, types: { getTypeParser: () => String } });
await db.connect();
await db.query(`set search_path = ${new URL(url).searchParams.get('schema')}`);

let batches;
let inserts;
const steps = {
  async call() {
    const calls = range(Number(count), (index) => [
      { prompt: { id: nameOf(index % PROMPTS) } },
      `Order ${70_000 + index} came late; may I have my money back?`,
      { unit: `user-${index % 500}` },
    ]);
    const runs = (await recordsOf(caller, calls)).flatMap(({ runs }) => runs);
    batches = range(Math.ceil(runs.length / BATCH), (at) => runs.slice(at * BATCH, (at + 1) * BATCH));
  },
  async write() {
    for (const runs of batches) await store.handlers.runs.write({ batch: { runs, feedback: [] } });
  },
  async readBack() {
    inserts = [];
    for (const runs of batches) {
      const { rows } = await db.query('select * from cuecard_runs where event_id = any($1)', [
        runs.map(({ id }) => id),
      ]);
      const columns = Object.keys(rows[0]).filter((column) => rows.some((row) => row[column] !== null));
      const tuples = rows.map((_, at) => `(${columns.map((_, index) => `$${at * columns.length + index + 1}`)})`);
      const values = rows.flatMap((row) => columns.map((column) => row[column]));
      inserts.push({ text: `insert into bare (${columns}) values ${tuples}`, values });
    }
  },
  async insert() {
    for (const insert of inserts) await db.query(insert);
  },
};

process.on('message', (step) =>
  steps[step]().then(
    () => process.send(''),
    (error) => process.send(error.stack),
  ),
);
process.send('');
