import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { closing } from '../support/closing.js';
import { openForTest } from '../support/engines.js';
import { startOpenAi } from '../support/providers/index.js';
import { seeded } from '../support/random.js';
import { JUDGE, rolloutTraffic, seedGrader } from '../support/scorers.js';
import { eachSqlStore } from '../support/stores.js';
import { startProgram } from './support/program.js';
import { EVENTUALLY, LONG, report, SEED, sized } from './support/size.js';

const KILLS = sized(2, 30);
const RUNS_BETWEEN_KILLS = sized(30, 100);
const OUTAGE_MS = sized(0, 20_000);

eachSqlStore(({ kind, freshUrl, execute }) => {
  test.runIf(kind === 'postgres')(
    'three workers, killed at random and through an outage, score each run once',
    LONG,
    async () => {
      const [url, random, events] = [await freshUrl(), seeded(SEED, 'workers'), new EventEmitter()];
      let down = false;
      const provider = await closing(
        startOpenAi(async ({ messages }) => {
          events.emit(down ? 'refused' : 'asked');
          if (down) return { status: 503 };
          await sleep(random() * 20);
          return JSON.stringify({ reason: 'I read it.', pass: messages.at(-1).text.includes('good') });
        }),
      );
      const cuecard = await seedGrader(await openForTest(url));
      await cuecard.scorers.save({
        name: 'quality',
        prompt: 'grader',
        judge: JUDGE.name,
        model: 'openai/gpt-5.6',
        sample: 0.9,
      });
      await cuecard.rollouts.start('grader', { version: 2, share: 0.5, metric: 'quality', guardrails: [] });
      const traffic = rolloutTraffic(cuecard, [0.5, 0.9]);
      // The test's own list of the sample, which the workers cannot change.
      await execute(
        url,
        `
      create table sampled (run_id text);
      create function note_job() returns trigger language plpgsql as 'begin insert into sampled values (new.run_id); return null; end';
      create trigger note_job after insert on cuecard_jobs for each row execute function note_job();`,
      );

      async function startWorker() {
        const worker = startProgram('worker');
        await worker.ask('start', url, {
          providers: { openai: provider.config },
          maxRetries: 0,
          worker: { leaseMs: 1_000 },
        });
        return worker;
      }
      const workers = await Promise.all([startWorker(), startWorker(), startWorker()]);
      const runs = [];
      for (let round = 0; round < KILLS; round++) {
        const asked = once(events, 'asked');
        runs.push(...(await traffic(RUNS_BETWEEN_KILLS)));
        await asked;
        await sleep(random() * 50);
        const victim = Math.floor(random() * workers.length);
        expect(await workers[victim].kill()).toBe('SIGKILL');
        workers[victim] = await startWorker();
      }

      down = true;
      const refused = once(events, 'refused');
      runs.push(...(await traffic(200)));
      await refused;
      const before = provider.calls.length;
      await sleep(OUTAGE_MS);
      expect((await cuecard.rollouts.status('grader')).state).toBe('running');
      const callsWhileDown = provider.calls.length - before;
      down = false;
      await expect
        .poll(async () => (await cuecard.scorers.get('quality')).waiting, { ...EVENTUALLY, timeout: LONG.timeout })
        .toBe(0);

      const sample = new Set((await execute(url, 'select run_id from sampled')).map(({ run_id }) => run_id));
      const expected = runs.filter(({ id }) => sample.has(id));
      const scoreOf = ({ content }) => Number(content.output === 'good');
      const scores = await execute(url, 'select run_id, value from cuecard_feedback');
      expect(Object.fromEntries(scores.map(({ run_id, value }) => [run_id, Number(value)]))).toEqual(
        Object.fromEntries(expected.map((run) => [run.id, scoreOf(run)])),
      );
      expect(await cuecard.scorers.get('quality')).toEqual(
        expect.objectContaining({ done: expected.length, failed: {}, skipped: {} }),
      );

      const { versions } = await cuecard.runs.stats('grader');
      const { recommended, arms, summary } = await cuecard.rollouts.status('grader');
      for (const { version, metrics } of arms) {
        const own = expected.filter(({ prompt }) => prompt.version === version);
        const mean = expect.closeTo(own.reduce((sum, run) => sum + scoreOf(run), 0) / own.length, 9);
        expect(metrics[0]).toMatchObject({ n: own.length, mean });
        expect(versions[version - 1].feedback.quality).toMatchObject({ n: own.length, estimate: mean });
      }
      expect(recommended, summary).toBe('promote');
      report('Workers', {
        kills: KILLS,
        runs: runs.length,
        scored: expected.length,
        calls: provider.calls.length,
        callsWhileDown,
      });
    },
  );
});
