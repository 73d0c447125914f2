import { defined, unlessEmpty } from '../../data/index.js';
import { isPartialName } from '../names.js';
import type { PromptContent } from '../version.js';
import { writeEscapes } from './escapes.js';
import { EXACT_KEY, fromBody, toBody } from './exact-text.js';
import { bodyOf } from './first-role.js';
import { writeFrontMatter } from './front-matter.js';
import { writeYaml } from './yaml.js';

/**
 * A Dotprompt file that `parsePromptFile` reads back as the same content. `name` tells a partial from a prompt, and is
 * written down only with `withName`, for a file whose path cannot say it.
 */
export async function printPromptFile(
  prompt: PromptContent & { name?: string },
  { withName = false }: { withName?: boolean } = {},
): Promise<string> {
  const { name = '', template } = prompt;
  const isPartial = isPartialName(name);
  const matter = defined({ name: withName ? name : undefined, ...writeFrontMatter(prompt) });

  const bare = isPartial ? template : bodyOf(template);
  const isMisread = /^\uFEFF|\r|^---/m.test(bare) || fromBody(bare, isPartial) !== template;
  if (!unlessEmpty(matter) && !isMisread) return writeEscapes(bare);

  const { body, exact } = toBody(template, isPartial);
  return `---\n${await writeYaml(defined({ ...matter, [EXACT_KEY]: unlessEmpty(exact) }))}---\n${writeEscapes(body)}\n`;
}
