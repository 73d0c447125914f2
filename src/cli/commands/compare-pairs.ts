import { createInterface } from 'node:readline';
import type { Message } from '../../core/index.js';
import { asText } from '../../data/index.js';
import type { Cuecard } from '../../engine/index.js';
import type { ShadowPair } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { describeMessages, section } from '../output/format.js';
import { bold, dim, paragraphs, type Text } from '../output/text.js';

const CHOICES = new Map<string, 'a' | 'b' | 'tie'>([
  ['a', 'a'],
  ['b', 'b'],
  ['t', 'tie'],
  ['tie', 'tie'],
]);

/** Asks about each waiting pair, until the rollout is decided, none is left or the person quits. It shows no running score. */
export async function askAboutPairs(cli: Cli, { rollouts }: Cuecard, name: string): Promise<void> {
  const reader = createInterface({ input: cli.streams.stdin, terminal: false });
  cli.defer(async () => reader.close());
  const answers = reader[Symbol.asyncIterator]();

  async function ask(): Promise<'a' | 'b' | 'tie' | undefined> {
    for (;;) {
      cli.print(bold('Which is better? '), dim('a, b, t for a tie, or q to quit'));
      const { done, value } = await answers.next();
      const word = done ? 'q' : value.trim().toLowerCase();
      if (word === 'q' || CHOICES.has(word)) return CHOICES.get(word);
    }
  }

  for (;;) {
    // One of several, so that people who judge at the same time seldom get the same pair.
    const waiting = await rollouts.pairs(name);
    const pair = waiting[Math.floor(Math.random() * waiting.length)];
    if (!pair) return cli.print('No pair is waiting.\n');
    cli.print(describePair(pair), '\n');
    const choice = await ask();
    if (!choice) return;
    const status = await rollouts.prefer(name, pair.id, choice).catch((error) => {
      if (error?.code !== 'pair_not_found') throw error;
      cli.warn(error.message);
    });
    if (status && (status.state !== 'running' || status.recommended)) return;
  }
}

function describePair({ input, history, variables, a, b }: ShadowPair): Text {
  return paragraphs(
    history.length > 0 && section('History', describeMessages(history)),
    ...Object.entries(variables).map(([variable, value]) => section(variable, asText(value, 2))),
    input !== null && section('Input', Array.isArray(input) ? describeMessages(input as Message[]) : asText(input, 2)),
    section('Answer a', asText(a, 2)),
    section('Answer b', asText(b, 2)),
  );
}
