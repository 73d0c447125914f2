import { findColumn, parseTable } from '../../files/index.js';
import { versionNumber } from '../../prompt/index.js';
import { withProvider } from '../model-config.js';
import { type Findings, NoPromptError, type Source } from '../source.js';
import { isDottedVersion } from '../values.js';
import { readText } from './text.js';

/** Each field, and the headings that it may have, the likeliest first. */
const HEADINGS = {
  name: ['name', 'prompt_name', 'title', 'act', 'id'],
  prompt: ['prompt', 'system_prompt', 'prompt_text', 'prompt_template', 'template', 'text', 'content', 'instructions'],
  version: ['version'],
  labels: ['labels', 'label'],
  description: ['description'],
  model: ['model'],
};

const HOLDS_A_MESSAGE = /^(system|user|human|assistant)$|(prompt|template|message|instructions)$/i;

/** A row is a system prompt, read as a text file is. Any other column is kept as metadata. */
export async function readCsv(source: Source, findings: Findings): Promise<void> {
  const { columns, rows } = await parseTable(source.text(), {
    name: source.name,
    known: Object.values(HEADINGS).flat(),
  });
  const found = Object.values(HEADINGS).map((names) => names.map((name) => findColumn(columns, name)).find(Boolean));
  if (!found[0] || !found[1]) {
    throw new NoPromptError(
      `A table of prompts needs the columns name and prompt. This one has ${columns.join(', ')}.`,
    );
  }
  if (rows.length === 0) throw new NoPromptError('The table has no rows.');
  const isDotted = rows.some(({ cells }) => found[2] && isDottedVersion(cells[found[2]]));
  if (isDotted) found[2] = undefined;

  const textsByName = new Map<string, Map<string, number>>();
  for (const { cells, line } of rows) {
    const text = String(cells[found[1]] ?? '');
    const [name = '', , version, labels, description, model] = found.map((column) =>
      column === undefined
        ? undefined
        : String(cells[column] ?? '')
            .trim()
            .normalize(),
    );
    const path = `${source.path}:${line}`;
    if (text.trim() === '') {
      findings.skipped.push({ path, reason: 'The row has no prompt.' });
      continue;
    }
    // Without version numbers nothing says which of two texts is the newer, so both are kept as prompts.
    const texts = textsByName.get(name) ?? new Map<string, number>();
    const copy = version || !name ? 1 : (texts.get(text) ?? texts.size + 1);
    if (!version) textsByName.set(name, texts.set(text, copy));
    const { prompt, notes } = readText(copy === 1 ? name : `${name} (${copy})`, text);
    if (copy > 1) notes.push(`An earlier row is also called "${name}". Add a version column if they are one prompt.`);
    if (isDotted) notes.push("The table's versions are not whole numbers, so they are only kept in metadata.");
    const rest = Object.entries(cells).filter(([column, cell]) => cell && !found.includes(column));
    for (const [column] of rest.filter(([column]) => HOLDS_A_MESSAGE.test(column))) {
      notes.push(`The column "${column}" is kept in metadata, and not sent to the model. "${found[1]}" is the prompt.`);
    }
    await findings.add({ path, name: prompt.name || undefined, format: 'csv' }, () => ({
      prompt: { ...prompt, description, model: withProvider(model, notes), metadata: Object.fromEntries(rest) },
      version: version ? versionNumber(version.replace(/[.,]0$/, '')) : undefined,
      labels: labels?.split(/[,;\s]+/).filter(Boolean),
      notes,
    }));
  }
}
