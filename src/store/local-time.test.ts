import { expect, it } from 'vitest';
import { runRecord } from '../../test/support/runs.js';
import { eachStore } from '../../test/support/stores.js';

const MINUTE = 60_000;
const ZONES = ['Asia/Kolkata', 'Asia/Kathmandu', 'America/St_Johns', 'Australia/Lord_Howe', 'America/Los_Angeles'];
// Lord Howe's clocks go back by half an hour on the second day.
const START = Date.UTC(2026, 3, 3);

eachStore(({ open }) => {
  it("puts each run, and its review, in the hour and the day of the zone's own clocks", async () => {
    const store = await open();
    const runs = Array.from({ length: 400 }, (_, at) =>
      runRecord({ createdAt: START + at * 11 * MINUTE, latencyMs: at }),
    );
    await store.runs.write({ runs, feedback: [] });
    const reviewed = runs.filter((_, at) => at % 50 === 2);
    for (const { id } of reviewed) await store.runs.review(id, { verdict: 'approved' });

    for (const timeZone of ZONES) {
      for (const step of ['day', 'hour'] as const) {
        // Its repeated half hour has no name of its own.
        if (step === 'hour' && timeZone === 'Australia/Lord_Howe') continue;
        const clock = new Intl.DateTimeFormat('en', { timeZone, dateStyle: 'short', timeStyle: 'short' });
        const { format } = new Intl.DateTimeFormat('en', {
          timeZone,
          day: 'numeric',
          ...(step === 'hour' && { hour: 'numeric' }),
        });
        const expected = new Map();
        for (const run of runs)
          expected.set(format(run.createdAt), [...(expected.get(format(run.createdAt)) ?? []), run]);
        const range = { since: START, until: START + 4 * 1440 * MINUTE };
        const points = await store.runs.series('grader', { ...range, step, timeZone });
        expect(points.map((it) => [format(it.at), it.runs, it.latencyMs.estimate, it.approved.n])).toEqual(
          [...expected].map(([name, own]) => [
            name,
            own.length,
            expect.closeTo(own.reduce((sum, run) => sum + run.latencyMs, 0) / own.length),
            own.filter((run) => reviewed.includes(run)).length,
          ]),
        );
        for (const { at } of points) expect(clock.format(at)).toMatch(step === 'day' ? /12:00\sAM/ : /:00/);
      }
    }
  });
});
