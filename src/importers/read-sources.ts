import { posix, resolve } from 'node:path';
import { InputError } from '../core/index.js';
import { isPartialName } from '../prompt/index.js';
import { isArchive } from '../store/index.js';
import { parseValues } from './documents.js';
import { readCsv } from './readers/csv.js';
import { readDotprompt } from './readers/dotprompt.js';
import { isLangChain, readLangChain } from './readers/langchain.js';
import { isLangfuse, readLangfuse } from './readers/langfuse.js';
import { isOpenAi, readOpenAi } from './readers/openai.js';
import { readText } from './readers/text.js';
import { Findings, nameOf, type Source, type SourceDocument } from './source.js';
import { groupBy, recordOrEmpty } from './values.js';

const DATA_FORMATS = [
  ['langchain', isLangChain],
  ['openai', isOpenAi],
  ['langfuse', isLangfuse],
] as const;

const UNKNOWN =
  'is not a prompt of Langfuse, LangChain, LangSmith or OpenAI. Other prompts can be .prompt, .md, .txt or .csv ' +
  'files; agents go in with `cuecard push`.';
const BEGINS_AS_JSON = /^\s*[[{]/;

type Recognised = SourceDocument & { format: (typeof DATA_FORMATS)[number][0] };

/** Hands each file to its reader. */
export async function readSources(sources: readonly Source[], findings: Findings): Promise<void> {
  const partials = groupBy(sources.map(nameOf).filter(isPartialName), (name) => posix.basename(name));
  const documents: Recognised[] = [];
  /** The files that another one names, which are no prompts of their own. */
  const parts = new Set<string>();
  const read = new Findings();

  for (const source of sources) {
    const { path, name } = source;
    await read.attempt({ path }, async () => {
      if (/\.prompt$/i.test(name))
        return read.add({ path, format: 'dotprompt' }, () => readDotprompt(source, partials));
      if (/\.[ct]sv$/i.test(name)) return readCsv(source, read);
      const isProse = /\.(md|markdown|txt)$/i.test(name);
      const found = await (isProse ? recogniseInProse(source) : recognise(source));
      if (!found) return read.add({ path, format: 'text' }, () => readText(nameOf(source), source.text()));
      for (const document of found) documents.push({ ...document, source: noting(source, parts) });
    });
  }

  const inFormat = (format: string): Recognised[] => documents.filter((document) => document.format === format);
  for (const document of inFormat('langchain')) {
    await read.add({ path: document.source.path, format: 'langchain' }, () => readLangChain(document));
  }
  await readLangfuse(inFormat('langfuse'), read);
  await readOpenAi(inFormat('openai'), read);

  for (const found of read.found) if (!parts.has(resolve(found.path))) findings.found.push(found);
  for (const failure of read.failures) if (!parts.has(resolve(failure.path))) findings.failures.push(failure);
}

async function recognise(source: Source): Promise<Recognised[]> {
  const text = source.text();
  if (isArchive(text)) throw new InputError('This is a Cuecard export. Import it alone, by its own path.');
  if (!/\.ya?ml$/i.test(source.name) && !BEGINS_AS_JSON.test(text)) throw new InputError(`This ${UNKNOWN}`);
  const values = await parseValues(source);
  if (values.length === 0) throw new InputError('The file holds no prompts.');
  return values.map((item, index) => {
    const value = recordOrEmpty(item);
    const position = values.length > 1 ? index + 1 : undefined;
    const [format] = DATA_FORMATS.find(([, matches]) => matches(value)) ?? [];
    if (format) return { source, value, position, format };
    const subject = position ? `Item ${position}` : 'This';
    throw new InputError(
      'lastConfig' in value
        ? `${subject} is from Langfuse's list of prompts, which has no texts. Use its export, or fetch each prompt.`
        : `${subject} ${UNKNOWN}`,
    );
  });
}

/** A tool's JSON is often saved as `.txt`. Any other text is a prompt, however it begins. */
async function recogniseInProse(source: Source): Promise<Recognised[] | undefined> {
  const text = source.text();
  if (!BEGINS_AS_JSON.test(text)) return undefined;
  return isArchive(text) ? recognise(source) : recognise(source).catch(() => undefined);
}

function noting(source: Source, parts: Set<string>): Source {
  return {
    ...source,
    neighbour(path) {
      const found = source.neighbour(path);
      if (resolve(found.path) !== resolve(source.path)) parts.add(resolve(found.path));
      return noting(found, parts);
    },
  };
}
