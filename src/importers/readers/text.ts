import { printTemplate } from '../../template/index.js';
import type { Converted } from '../source.js';
import { fromPlainText } from '../templates.js';

const FRONT_MATTER = /^---[ \t]*\n[\w-]+:.*?\n---[ \t]*\n/s;

/** A system prompt. White space at its end is an editor's habit, and is left out. */
export function readText(name: string, text: string): Converted {
  const notes = FRONT_MATTER.test(text)
    ? ['Its front matter stays in the text, and goes to the model. In a .prompt file it would be read as settings.']
    : [];
  return { prompt: { name, template: printTemplate(fromPlainText(text.trimEnd())) }, notes };
}
