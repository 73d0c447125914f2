import { printTemplate } from '../../template/index.js';
import type { Converted } from '../source.js';
import { fromPlainText } from '../templates.js';

const FRONT_MATTER = /^---[ \t]*\n[\w-]+:.*?\n---[ \t]*\n/s;
/** Handlebars' blocks, partials and raw values, and Jinja's statements and filters. */
const LOGIC =
  /\{\{~?(?:#|> ?)\w[^{}\n]{0,60}\}\}|\{\{\{ ?[\w.]{1,60} ?\}\}\}|\{%-? ?(?:if|for|set|include|extends) [^\n%]{0,60}%\}|\{\{ ?[\w.]{1,60} ?\| ?\w[^{}\n]{0,60}\}\}/;

/** A system prompt. White space at its end is an editor's habit, and is left out. */
export function readText(name: string, text: string): Converted {
  const notes = FRONT_MATTER.test(text)
    ? ['Its front matter stays in the text, and goes to the model. In a .prompt file it would be read as settings.']
    : [];
  const [tag] = LOGIC.exec(text) ?? [];
  if (tag) notes.push(`Only plain {{variables}} are read, and ${tag} is not one. For logic, make it a .prompt file.`);
  return { prompt: { name, template: printTemplate(fromPlainText(text.trimEnd())) }, notes };
}
