import { posix, resolve } from 'node:path';
import { InputError } from '../core/index.js';
import { groupBy, objectOf } from '../data/index.js';
import { isPartialName } from '../prompt/index.js';
import { isArchive } from '../store/index.js';
import { isLangChain, readLangChain } from './readers/langchain.js';
import { isLangfuse, readLangfuse } from './readers/langfuse.js';
import { isOpenAi, readOpenAi } from './readers/openai.js';
import { readCsv, readDotprompt, readPlainText } from './readers/plain-files.js';
import { type ImportCollector, NoPromptError, promptNameOf, type Source, type SourceDocument } from './source.js';
import { parseValues } from './source-files.js';

const DOTPROMPT = /\.prompt$/i;
const TABLE = /\.[ct]sv$/i;
const PROSE = /\.(md[cx]?|markdown|txt)$/i;
const DATA = /\.(json|jsonl|ndjson|ya?ml)$/i;
/** Letter case matters where the word could also name a prompt: `changelog.md` may be one that writes them. */
const PROJECT_FILES = [
  /^(readme|licen[cs]e)\.(md|markdown|txt)$/i,
  /^(README[._-][\w-]{2,7}|CHANGELOG|CONTRIBUTING|CODE_OF_CONDUCT)\.(md|markdown|txt)$/,
  /^(requirements(-dev)?\.txt|[jt]sconfig(\.\w+)?\.json)$/,
];

const DATA_FORMATS = [
  ['langchain', isLangChain],
  ['openai', isOpenAi],
  ['langfuse', isLangfuse],
] as const;

const UNKNOWN =
  'is not a prompt of Langfuse, LangChain, LangSmith or OpenAI. Other prompts can be .prompt, .md, .txt or .csv ' +
  'files; agents go in with `cuecard push`.';
/** The tags of MkDocs and CloudFormation, and the directives of Helm. Only those tools can read such a file. */
const FOREIGN_YAML = /[:-] +!!?[A-Za-z]|\{\{-? *(?:\.Values|include |if )/;
const NAMES_A_PROMPT = /\b(?:prompt|_type|input_variables|kwargs|openai_prompt_id)["']?:/;
const BEGINS_AS_JSON = /^\s*[[{]/;

type Recognised = SourceDocument & { format: (typeof DATA_FORMATS)[number][0] };

/** Hands each file to its reader. */
export async function readSources(sources: readonly Source[], collector: ImportCollector): Promise<void> {
  const partialNames = sources.filter(({ name }) => DOTPROMPT.test(name) || PROSE.test(name)).map(promptNameOf);
  const partials = groupBy(partialNames.filter(isPartialName), (name) => posix.basename(name));
  const documents: Recognised[] = [];
  /** The files that another one names, which are no prompts of their own. */
  const parts = new Set<string>();

  async function read(source: Source): Promise<void> {
    const { path, name } = source;
    if (!source.explicit) checkName(posix.basename(name));
    const text = source.text();
    const isPartial = DOTPROMPT.test(name) && isPartialName(name);
    if (text.trim() === '' && !isPartial) throw new NoPromptError('The file is empty.');
    if (DOTPROMPT.test(name))
      return collector.add({ path, format: 'dotprompt' }, () => readDotprompt(source, partials));
    if (TABLE.test(name)) return readCsv(source, collector);
    const isProse = PROSE.test(name) || posix.extname(name) === '';
    const found = await (isProse ? recogniseInProse(source, text) : recognise(source, text));
    if (!found) return collector.add({ path, format: 'text' }, () => readPlainText(promptNameOf(source), text));
    for (const document of found) documents.push({ ...document, source: trackingIncludes(source, parts) });
  }

  for (const source of sources) {
    await collector.attempt({ path: source.path }, () =>
      read(source).catch((error) => {
        if (source.explicit || !(error instanceof NoPromptError)) throw error;
        collector.skipped.push({ path: source.path, reason: error.message });
      }),
    );
  }

  const inFormat = (format: string): Recognised[] => documents.filter((document) => document.format === format);
  for (const document of inFormat('langchain')) {
    await collector.add({ path: document.source.path, format: 'langchain' }, () => readLangChain(document));
  }
  await readLangfuse(inFormat('langfuse'), collector);
  await readOpenAi(inFormat('openai'), collector);
  collector.forget((path) => parts.has(resolve(path)));
  renameClashing(sources, collector);
}

function checkName(file: string): void {
  if (![DOTPROMPT, TABLE, PROSE, DATA].some((type) => type.test(file))) {
    throw new NoPromptError('The file is of another type.');
  }
  if (PROJECT_FILES.some((name) => name.test(file))) {
    throw new NoPromptError('The file is about the project. If it is a prompt, give its own path too.');
  }
}

async function recognise(source: Source, text: string): Promise<Recognised[]> {
  if (isArchive(text)) throw new NoPromptError('This is a Cuecard export. Import it alone, by its own path.');
  if (!DATA.test(source.name) && !BEGINS_AS_JSON.test(text)) throw new NoPromptError(`This ${UNKNOWN}`);
  const parsed = await parseValues(source, text).catch((cause) => {
    if (source.explicit || !FOREIGN_YAML.test(text) || NAMES_A_PROMPT.test(text)) throw cause;
    throw new NoPromptError(`This ${UNKNOWN}`, { cause });
  });
  const values = parsed.map(objectOf);
  const documents = values.map((value, index) => {
    const [format] = DATA_FORMATS.find(([, matches]) => matches(value)) ?? [];
    return format && { source, value, format, position: values.length > 1 ? index + 1 : undefined };
  });
  const known = documents.filter((document) => document !== undefined);
  if (known.length === 0) {
    throw new NoPromptError(
      values.some((value) => 'lastConfig' in value)
        ? "This is Langfuse's list of prompts, which has no texts. Use its export, or fetch each prompt."
        : `This ${UNKNOWN}`,
    );
  }
  // A log holds other events between its responses. In any other file, a strange item may be a damaged prompt.
  const isLog = known.every(({ format, value }) => format === 'openai' && !('openai_prompt_id' in value));
  if (known.length < values.length && !isLog)
    throw new InputError(`Item ${documents.indexOf(undefined) + 1} ${UNKNOWN}`);
  return known;
}

/** A tool's JSON is often saved as `.txt`. Any other text is a prompt, however it begins. */
async function recogniseInProse(source: Source, text: string): Promise<Recognised[] | undefined> {
  if (!BEGINS_AS_JSON.test(text)) return undefined;
  return isArchive(text) ? recognise(source, text) : recognise(source, text).catch(() => undefined);
}

function trackingIncludes(source: Source, parts: Set<string>): Source {
  return {
    ...source,
    relativeFile(path) {
      const found = source.relativeFile(path);
      if (resolve(found.path) !== resolve(source.path)) parts.add(resolve(found.path));
      return trackingIncludes(found, parts);
    },
  };
}

/** `a.md` beside `a.txt` keeps its extension. A `.prompt` file whose stated name is taken is named by its path. */
function renameClashing(sources: readonly Source[], { found }: ImportCollector): void {
  const byPath = new Map(sources.map((source) => [source.path, source]));
  for (const [shared, clashing] of groupBy(found, ({ prompt }) => prompt.name)) {
    for (const item of clashing.length > 1 ? clashing : []) {
      const source = byPath.get(item.path);
      if (!source || (item.format !== 'text' && item.format !== 'dotprompt')) continue;
      const name = item.format === 'text' ? source.name.normalize() : promptNameOf(source);
      item.prompt = { ...item.prompt, name };
      if (name !== shared) item.notes.push(`Named by its file, since another prompt is also called "${shared}".`);
    }
  }
}
