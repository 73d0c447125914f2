import type { Run, RunOptions } from '../agent/index.js';
import type { Cuecard } from '../engine/index.js';
import type { ModelChoice } from '../model/index.js';
import type { RolloutReport } from '../store/index.js';
import { EDITS, GOOD_REPLY, GRADING, readStarter, STARTER, VAGUE_REPLY, withRule } from './starter.js';
import { demoModel, rollOut, seeded } from './traffic.js';

export type Scene =
  | { scene: 'fallback' | 'expert' | 'repair'; input: string; run: Run<unknown> }
  | { scene: 'rollout'; version: number; rule: string; rollout: RolloutReport };

const MALFORMED = `Sure! Here is my answer:
\`\`\`json
{reasoning: 'It owns the fault and gives a date.', verdict: "PASS",}
\`\`\``;

/** The whole loop on an empty store, a scene at a time. `model`, if given, answers the first two. */
export async function* tour(cuecard: Cuecard, model?: ModelChoice): AsyncGenerator<Scene, void, void> {
  const { agent, prompt } = await readStarter();
  const saying = (text: string): RunOptions => ({ model: 'simulated', connect: () => demoModel(() => text) });
  const { input, right, wrong } = VAGUE_REPLY;
  const grade = (line: unknown): Promise<Run<unknown>> =>
    cuecard.run(STARTER.agent, input, model ? { model } : saying(JSON.stringify(line)));

  await cuecard.agents.save(agent);
  yield { scene: 'fallback', input, run: await grade(wrong) };

  await cuecard.prompts.save(prompt);
  yield { scene: 'expert', input, run: await grade(right) };

  const repaired = await cuecard.run(STARTER.agent, GOOD_REPLY.input, saying(MALFORMED));
  yield { scene: 'repair', input: GOOD_REPLY.input, run: repaired };

  const traffic = { random: seeded(7), clock: Date.now };
  for (const { note, rule } of EDITS) {
    const { name, version } = await cuecard.prompts.save(withRule(prompt, rule), { note });
    yield {
      scene: 'rollout',
      version,
      rule,
      rollout: await rollOut(cuecard, GRADING, { ...traffic, name, version, note }),
    };
  }
}
