import { InputError } from '../../core/index.js';
import { findColumn, parseTable } from '../../files/index.js';
import { versionNumber } from '../../prompt/index.js';
import type { Findings, Source } from '../source.js';
import { readText } from './text.js';

/** Each field, and the headings that it may have, the likeliest first. */
const HEADINGS = {
  name: ['name', 'prompt_name', 'title', 'act', 'id'],
  prompt: ['prompt', 'system_prompt', 'template', 'text', 'content'],
  version: ['version'],
  labels: ['labels', 'label'],
  description: ['description'],
  model: ['model'],
};

/** A row is a system prompt, read as a text file is. Any other column is kept as metadata. */
export async function readCsv(source: Source, findings: Findings): Promise<void> {
  const { path } = source;
  const { columns, rows } = await parseTable(source.text(), {
    name: source.name,
    known: Object.values(HEADINGS).flat(),
  });
  const found = Object.values(HEADINGS).map((names) => names.map((name) => findColumn(columns, name)).find(Boolean));
  if (!found[0] || !found[1]) {
    throw new InputError(`A table of prompts needs the columns name and prompt. This one has ${columns.join(', ')}.`);
  }
  if (rows.length === 0) throw new InputError('The table has no rows.');

  for (const { cells, line } of rows) {
    const [name = '', text = '', version, labels, description, model] = found.map((column) =>
      column === undefined ? undefined : String(cells[column] ?? ''),
    );
    const rest = Object.entries(cells).filter(([column, cell]) => cell && !found.includes(column));
    await findings.add({ path: `${path}:${line}`, name: name.trim() || undefined, format: 'csv' }, () => ({
      prompt: {
        ...readText(name.trim(), text).prompt,
        description: description?.trim(),
        model: model?.trim(),
        metadata: Object.fromEntries(rest),
      },
      version: version?.trim() ? versionNumber(version.trim().replace(/[.,]0$/, '')) : undefined,
      labels: labels?.split(/[,;\s]+/).filter(Boolean),
      notes: [],
    }));
  }
}
