import { isDeepStrictEqual } from 'node:util';
import type { Run, RunOptions } from '../agent/index.js';
import type { Cuecard, CuecardOptions } from '../engine/index.js';
import type { ModelChoice } from '../model/index.js';
import type { RolloutReport } from '../store/index.js';
import { EDITS, GOOD_REPLY, GRADING, readStarter, STARTER, VAGUE_REPLY, withRule } from './starter.js';
import { demoModel, rollOut, seeded } from './traffic.js';

export type Scene =
  | { scene: 'fallback' | 'expert' | 'repair'; input: string; run: Run<unknown> }
  | { scene: 'rollout'; version: number; rule: string; rollout: RolloutReport };

const MAX_ROUNDS = 100;
const MALFORMED = `Sure! Here is my answer:
\`\`\`json
{reasoning: 'It owns the fault and gives a date.', verdict: "PASS",}
\`\`\``;

/** What the tour's engine needs for its shadow: a simulated model that the harmful edit misleads, and a scorer. */
export function tourOptions(): CuecardOptions {
  const { cases, quality, metric } = GRADING;
  const random = seeded(3);
  const caseOf = (input: unknown) => cases.find((it) => it.input === input);
  const model = demoModel((input, system) => {
    const accuracy = quality[system.includes(EDITS[0].rule) ? 'grader@2' : 'grader@1']?.accuracy ?? 0;
    return JSON.stringify(caseOf(input)?.[random() < accuracy ? 'right' : 'wrong']);
  });
  return { model, scorers: { [metric]: ({ input, output }) => isDeepStrictEqual(output, caseOf(input)?.right) } };
}

/** The whole loop on an empty store with `tourOptions`, a scene at a time. `model`, if given, answers the first two. */
export async function* tour(cuecard: Cuecard, model?: ModelChoice): AsyncGenerator<Scene, void, void> {
  const { agent, prompt } = await readStarter();
  const saying = (text: string): RunOptions => ({ model: 'simulated', connect: () => demoModel(() => text) });
  const { input, right, wrong } = VAGUE_REPLY;
  // A real model's runs are kept out of the live ones, or the simulated users would count for nothing.
  const grade = (line: unknown): Promise<Run<unknown>> =>
    cuecard.run(STARTER.agent, input, model ? { model, source: 'playground' } : saying(JSON.stringify(line)));

  await cuecard.agents.save(agent);
  yield { scene: 'fallback', input, run: await grade(wrong) };

  await cuecard.prompts.save(prompt);
  yield { scene: 'expert', input, run: await grade(right) };

  const repaired = await cuecard.run(STARTER.agent, GOOD_REPLY.input, saying(MALFORMED));
  yield { scene: 'repair', input: GOOD_REPLY.input, run: repaired };

  const [harmful, better] = EDITS;
  const save = ({ rule, note }: (typeof EDITS)[number]) => cuecard.prompts.save(withRule(prompt, rule), { note });
  const shadowed = await save(harmful);
  yield { scene: 'rollout', version: shadowed.version, rule: harmful.rule, rollout: await shadow(cuecard, shadowed) };

  const { name, version } = await save(better);
  const trial = { random: seeded(7), clock: Date.now, name, version, note: better.note };
  yield { scene: 'rollout', version, rule: better.rule, rollout: await rollOut(cuecard, GRADING, trial) };
}

/** Sends calls, and lets the worker repeat them on the challenger, until the shadow decides. */
async function shadow(cuecard: Cuecard, { name, version }: { name: string; version: number }): Promise<RolloutReport> {
  const { agent, metric, cases } = GRADING;
  await cuecard.scorers.save({ name: metric, prompt: name });
  let report = await cuecard.rollouts.start(name, { version, shadow: true, metric });
  for (let round = 0; round < MAX_ROUNDS && report.state === 'running'; round++) {
    for (const { input } of cases) await cuecard.run(agent, input);
    await cuecard.work();
    report = await cuecard.rollouts.status(name);
  }
  // The next rollout is decided by users' feedback of this name.
  await cuecard.scorers.remove(metric);
  return report;
}
