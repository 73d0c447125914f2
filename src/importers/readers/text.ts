import { InputError } from '../../core/index.js';
import { printTemplate } from '../../template/index.js';
import type { Converted } from '../source.js';
import { fromPlainText } from '../templates.js';

/** A system prompt. White space at its end is an editor's habit, and is left out. */
export function readText(name: string, text: string): Converted {
  if (text.trim() === '') throw new InputError('The prompt is empty. Write it, or remove it.');
  return { prompt: { name, template: printTemplate(fromPlainText(text.trimEnd())) }, notes: [] };
}
