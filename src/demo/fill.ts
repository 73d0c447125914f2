import type { Cuecard } from '../engine/index.js';
import { evaluate } from '../evals/index.js';
import { parsePromptFile } from '../prompt/index.js';
import {
  ACME_REPLY,
  AGENTS,
  BILLING_REPLY,
  CONVERSATION,
  HANDING_OVER,
  HANDOVER,
  REPLY,
  SHORTER_NOTES,
  SORTED_TICKETS,
  TONE,
  TRANSLATE,
  TRIAGE,
  TRIAGING,
  WRITING,
} from './help-desk.js';
import { JUDGE_FILES } from './judges.js';
import { EDITS, GRADING, readStarter, STARTER, withRule } from './starter.js';
import { demoModel, type Random, rollOut, seeded, sendConversations, sendTraffic, type Traffic } from './traffic.js';

const DAY = 86_400_000;
const EDITOR = 'demo-editor';
const ADMIN = 'demo-admin';
const JUDGE = 'judges/supported';
const GREETINGS = [
  'Hi.',
  'Hi there.',
  'Hello.',
  'Hello again.',
  'Good morning.',
  'Good afternoon.',
  'Good evening.',
  'Dear customer:',
];

/** `users` calls, spread evenly over the time from `from` days ago to `to` days ago. Any more come at its end. */
type Period = (from: number, to: number, users: number) => Traffic & { users: number };

/** Fills the empty store of an engine with `demoOptions` with two simulated weeks of a help desk, for the console to show. */
export async function fillDemo(cuecard: Cuecard): Promise<void> {
  const now = Date.now();
  const random = seeded(11);
  const period: Period = (from, to, users) => {
    let calls = 0;
    const clock = (): number => now - DAY * (from + (to - from) * Math.min(1, (calls++ + random()) / users));
    return { users, random, clock };
  };

  const { agent, prompt } = await readStarter();
  const prompts = [prompt, TONE, TRIAGE, REPLY, BILLING_REPLY, HANDOVER, TRANSLATE];
  await cuecard.prompts.push({ prompts, agents: [agent, ...AGENTS] }, { actor: ADMIN, note: 'First prompts' });
  await fillGrading(cuecard, period);
  await fillTriage(cuecard, period);
  await fillWriting(cuecard, period);
  await fillShadow(cuecard, period);
  await cuecard.work();
  await reviewSome(cuecard);
  await fillDatasets(cuecard);
  // Its own random generator, since the rollouts draw a varying amount from the shared one.
  await evaluateGrader(cuecard, seeded(2));
}

/** One rollout that was rolled back, and one that was promoted. */
async function fillGrading(cuecard: Cuecard, period: Period): Promise<void> {
  const { prompt } = await readStarter();
  await sendTraffic(cuecard, GRADING, period(14, 11, 300));
  for (const [index, { note, rule }] of EDITS.entries()) {
    const { name, version } = await cuecard.prompts.save(withRule(prompt, rule), { actor: EDITOR, note });
    const traffic = index === 0 ? period(11, 9, 300) : period(9, 3, 1200);
    await rollOut(cuecard, GRADING, { ...traffic, users: undefined, name, version, note, actor: ADMIN });
  }
  await sendTraffic(cuecard, GRADING, period(3, 0, 400));
}

/** A promotion by hand, and a rollout that is still running, and that only recommends. */
async function fillTriage(cuecard: Cuecard, period: Period): Promise<void> {
  const { name } = TRIAGE;
  await sendTraffic(cuecard, TRIAGING, period(14, 8, 400));
  const second = withRule(TRIAGE, 'Answer with the JSON object alone.');
  await cuecard.prompts.save(second, { actor: EDITOR, note: 'Ask for bare JSON' });
  await cuecard.prompts.promote(name, 2, { actor: ADMIN, note: 'Fewer malformed replies' });
  await sendTraffic(cuecard, TRIAGING, period(8, 3, 400));

  const note = 'Send missing parcels to delivery';
  await cuecard.prompts.save(withRule(second, 'A missing parcel is for delivery, even if it is paid for.'), {
    actor: EDITOR,
    note,
  });
  await rollOut(cuecard, TRIAGING, { ...period(3, 0, 300), name, version: 3, note, actor: ADMIN, auto: false });
}

/** A partial that has moved on, a tenant's own prompt, a judge, and a version on `staging` that waits for its release. */
async function fillWriting(cuecard: Cuecard, period: Period): Promise<void> {
  const { prompts, agents, scorers } = cuecard;
  await prompts.save(withRule(TONE, 'End with what happens next.'), { actor: EDITOR, note: 'Always give a next step' });
  await prompts.promote(TONE.name, 2, { actor: ADMIN });
  await prompts.save(ACME_REPLY, { actor: ADMIN, note: 'Acme signs its own replies' });
  await prompts.save(await parsePromptFile(JUDGE_FILES[`${JUDGE}.prompt`] as string, { name: JUDGE }), {
    actor: ADMIN,
  });
  await scorers.save({ name: 'supported', prompt: REPLY.name, judge: JUDGE, sample: 1, actor: ADMIN });
  await sendTraffic(cuecard, WRITING, period(14, 0, 400));
  await sendConversations(cuecard, { ...WRITING, cases: CONVERSATION }, period(2, 0, 8));

  const by = { actor: EDITOR, note: 'Stop inventing figures' };
  await prompts.save(withRule(REPLY, '\nIf the policy gives no figure, say that you will find out.'), by);
  await prompts.promote(REPLY.name, 2, { ...by, label: 'staging' });
  await prompts.requestRelease(REPLY.name, 2, by);
  const trainee = { id: 'chat-writer', name: 'Chat writer', type: 'writer', description: 'Answer in live chat.' };
  await agents.save(trainee, { label: 'staging', actor: ADMIN, note: 'Try live chat' });
  await sendTraffic(cuecard.forEnvironment('staging'), WRITING, period(4, 0, 60));
}

/** A shadow whose pairs of answers wait for a person to pick the better one. */
async function fillShadow(cuecard: Cuecard, period: Period): Promise<void> {
  const note = 'Shorter notes';
  const { name, version } = await cuecard.prompts.save(withRule(HANDOVER, SHORTER_NOTES), { actor: EDITOR, note });
  await cuecard.rollouts.start(name, {
    version,
    shadow: true,
    metric: 'preference',
    guardrails: [],
    actor: ADMIN,
    note,
  });
  await sendTraffic(cuecard, HANDING_OVER, period(1, 0, 50));
}

async function fillDatasets({ datasets }: Cuecard): Promise<void> {
  await datasets.add(`${TRIAGE.name}/golden`, { rows: SORTED_TICKETS, actor: EDITOR, note: 'Invented tickets' });
  const runs = { prompt: REPLY.name, review: 'corrected' } as const;
  await datasets.add(`${REPLY.name}/corrections`, { runs, actor: EDITOR, note: 'Corrections of simulated runs' });
}

/** The older runs that were flagged, or drawn to check the judge, have been dealt with. The newer ones wait. */
async function reviewSome({ runs, scorers }: Cuecard): Promise<void> {
  await scorers.requestReviews('supported', { count: 100 });
  const { items } = await runs.list({ review: 'pending', until: Date.now() - 2 * DAY, limit: 1000 });
  const cases = [GRADING, TRIAGING, WRITING].flatMap((audience) => audience.cases);
  for (const { id, content } of items) {
    const correction = cases.find(({ input }) => input === content?.input)?.right;
    const isRight = JSON.stringify(correction) === JSON.stringify(content?.output);
    await runs.review(id, {
      actor: EDITOR,
      ...(isRight ? { verdict: 'approved' } : { verdict: 'corrected', correction }),
    });
  }
}

/** The first and the last version of the grader, on the same replies. */
async function evaluateGrader(cuecard: Cuecard, random: Random): Promise<void> {
  const cases = GREETINGS.flatMap((greeting) =>
    GRADING.cases.map((it) => ({ ...it, input: `${greeting} ${it.input}` })),
  );
  const versions = [1, 3].map((version) => {
    const accuracy = GRADING.quality[`${STARTER.prompt}@${version}`]?.accuracy ?? 0;
    const replies = new Map(cases.map(({ input, right, wrong }) => [input, random() < accuracy ? right : wrong]));
    return {
      prompt: { id: STARTER.prompt, version },
      model: demoModel((input) => JSON.stringify(replies.get(input))),
    };
  });
  const rows = cases.map(({ input, right }) => ({ input, expected: (right as { verdict: string }).verdict }));
  const data = { name: 'graded-replies.json', text: JSON.stringify(rows) };
  await evaluate(cuecard, { versions, data, field: 'verdict', actor: EDITOR });
}
