import { posix } from 'node:path';
import { findColumn, parseTable } from '../../files/index.js';
import { parsePromptFile, versionNumber } from '../../prompt/index.js';
import { parseTemplate, printTemplate } from '../../template/index.js';
import { readSetting, withProvider } from '../model-config.js';
import { type ConvertedPrompt, type ImportCollector, NoPromptError, promptNameOf, type Source } from '../source.js';
import { fromPlainText, mapLeaves } from '../templates.js';
import { isDottedVersion, renamedFrom, validName } from '../values.js';

const FRONT_MATTER = /^---[ \t]*\n[\w-]+:.*?\n---[ \t]*\n/s;
/** Handlebars' blocks, partials and raw values, and Jinja's statements and filters. */
const LOGIC =
  /\{\{~?(?:#|> ?)\w[^{}\n]{0,60}\}\}|\{\{\{ ?[\w.]{1,60} ?\}\}\}|\{%-? ?(?:if|for|set|include|extends) [^\n%]{0,60}%\}|\{\{ ?[\w.]{1,60} ?\| ?\w[^{}\n]{0,60}\}\}/;

/** A system prompt. White space at its end is an editor's habit, and is left out. */
export function readPlainText(name: string, text: string): ConvertedPrompt {
  const notes = FRONT_MATTER.test(text)
    ? ['Its front matter stays in the text, and goes to the model. In a .prompt file it would be read as settings.']
    : [];
  const [tag] = LOGIC.exec(text) ?? [];
  if (tag) notes.push(`Only plain {{variables}} are read, and ${tag} is not one. For logic, make it a .prompt file.`);
  return { prompt: { name, template: printTemplate(fromPlainText(text.trimEnd())) }, notes };
}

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
export async function readCsv(source: Source, collector: ImportCollector): Promise<void> {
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
      collector.skipped.push({ path, reason: 'The row has no prompt.' });
      continue;
    }
    // Without version numbers nothing says which of two texts is the newer, so both are kept as prompts.
    const texts = textsByName.get(name) ?? new Map<string, number>();
    const copy = version || !name ? 1 : (texts.get(text) ?? texts.size + 1);
    if (!version) textsByName.set(name, texts.set(text, copy));
    const { prompt, notes } = readPlainText(copy === 1 ? name : `${name} (${copy})`, text);
    if (copy > 1) notes.push(`An earlier row is also called "${name}". Add a version column if they are one prompt.`);
    if (isDotted) notes.push("The table's versions are not whole numbers, so they are only kept in metadata.");
    const rest = Object.entries(cells).filter(([column, cell]) => cell && !found.includes(column));
    for (const [column] of rest.filter(([column]) => HOLDS_A_MESSAGE.test(column))) {
      notes.push(`The column "${column}" is kept in metadata, and not sent to the model. "${found[1]}" is the prompt.`);
    }
    await collector.add({ path, name: prompt.name || undefined, format: 'csv' }, () => ({
      prompt: { ...prompt, description, model: withProvider(model, notes), metadata: Object.fromEntries(rest) },
      version: version ? versionNumber(version.replace(/[.,]0$/, '')) : undefined,
      labels: labels?.split(/[,;\s]+/).filter(Boolean),
      notes,
    }));
  }
}

/** The stored names of the partials that are being imported, by their last part: `_tone` gives `mail/_tone`. */
type PartialIndex = ReadonlyMap<string, readonly string[]>;

export async function readDotprompt(source: Source, partials: PartialIndex): Promise<ConvertedPrompt> {
  const notes: string[] = [];
  const name = validName(promptNameOf(source));
  if (name !== promptNameOf(source)) notes.push(renamedFrom(promptNameOf(source)));
  const prompt = await parsePromptFile(source.text(), {
    name,
    path: source.path,
    respell: readSetting,
    onSkip: (error) => notes.push(`Left out: ${error.message}`),
  });
  const template = withFullPartialNames(prompt.template, source, partials);
  const model = Array.isArray(prompt.model) ? prompt.model : withProvider(prompt.model, notes);
  return { prompt: { ...prompt, template, model }, notes };
}

/** With no `_tone` at the top, `{{> tone}}` means the one beside the prompt, or else the only one in any folder. */
function withFullPartialNames(template: string, source: Source, partials: PartialIndex): string {
  let moved = false;
  const tree = mapLeaves(parseTemplate(template), (node) => {
    if (node.type !== 'partial') return [node];
    const folders = (partials.get(`_${node.name}`) ?? []).map((name) => posix.dirname(name));
    const folder =
      folders.length === 1 ? folders[0] : folders.find((each) => each === posix.dirname(promptNameOf(source)));
    if (folder === undefined || folders.includes('.')) return [node];
    moved = true;
    return [{ ...node, name: `${folder}/${node.name}` }];
  });
  return moved ? printTemplate(tree) : template;
}
