import { CuecardError, LimitError } from '../../core/index.js';
import { defined, isRecord, unlessEmpty } from '../../data/index.js';
import { inspectTemplate, type Position, TemplateSyntaxError } from '../../template/index.js';
import { outputErrors, type PromptDraft, readContent } from '../content.js';
import { FieldError, type FieldPath } from '../errors.js';
import { kindOf, readJsonField, readOptionalText } from '../fields.js';
import { checkName, isPartialName, partialName } from '../names.js';
import type { PromptContent } from '../version.js';
import { blankEscapes, EXACT_KEY, fromBody, readEscapes, toBody, toFileBody, writeEscapes } from './body.js';
import { type FrontMatterOptions, fileField, inFileTerms, readFrontMatter, writeFrontMatter } from './front-matter.js';
import { unlessSkipped } from './picoschema.js';
import { normalizeText, PromptFileError, positionInFile, splitSections } from './source.js';
import { readYaml, writeYaml } from './yaml.js';

export const MAX_FILE_LENGTH = 32_000_000;
const TOP: Position = { line: 1, column: 1 };

export interface PromptFileOptions extends FrontMatterOptions {
  /** The name that the file's path gives. The front matter may give another. */
  name: string;
  /** For error messages. Default: `NAME.prompt`. */
  path?: string;
}

/** A draft whose content is already in canonical form. */
export type FilePrompt = PromptContent & Pick<PromptDraft, 'name' | 'keepPartials'>;

/** A file that could be read, with what is needed to point at places in it. */
export interface PromptFile {
  prompt: FilePrompt;
  /** A syntax error in the body, and each example that breaks the schema. */
  errors: PromptFileError[];
  /** The template with its tags where the file has them, for finding places. Escaped braces are blanked out. */
  body: string;
  /** The place in the file of a field of the content, or of a position in `body`. */
  locate(target: FieldPath | Position): Position;
}

/** Reads a Dotprompt file into a checked draft. Throws `PromptFileError` for the first fault. */
export async function parsePromptFile(text: string, options: PromptFileOptions): Promise<FilePrompt> {
  const { prompt, errors } = await inspectPromptFile(text, options);
  if (errors[0]) throw errors[0];
  return prompt;
}

/** Like `parsePromptFile`, but it throws only when the front matter cannot be read, and lists the other faults. */
export async function inspectPromptFile(text: string, options: PromptFileOptions): Promise<PromptFile> {
  const { path = `${options.name}.prompt` } = options;
  if (text.length > MAX_FILE_LENGTH) throw new LimitError(`${path} is longer than ${MAX_FILE_LENGTH} characters.`);
  if (text.trim() === '' && !isPartialName(options.name)) {
    throw new PromptFileError('The file is empty. Write the prompt in it, or delete it.', { path, ...TOP });
  }
  const { frontMatter, body: written, bodyStart } = splitSections(normalizeText(text), path);
  const body = blankEscapes(written);
  const [document, extra] = frontMatter === undefined ? [] : await readYaml(frontMatter, path);
  const matter = document?.value ?? {};
  if (extra || !isRecord(matter)) {
    const reason = `The front matter must be one set of keys and values, not ${extra ? 'several' : kindOf(matter)}.`;
    throw new PromptFileError(reason, { path, ...((extra ?? document)?.locate([]) ?? TOP) });
  }

  const locateField = document?.locate;
  function locate(target: FieldPath | Position): Position {
    if ('line' in target) return positionInFile(bodyStart, target);
    return target[0] === 'template' ? bodyStart : (locateField?.(fileField(target)) ?? TOP);
  }

  function toFileError(cause: unknown): PromptFileError {
    if (cause instanceof TemplateSyntaxError) {
      return new PromptFileError(`${cause.problem}. ${cause.fix}`, { path, ...locate(cause), cause });
    }
    if (cause instanceof FieldError) {
      return new PromptFileError(inFileTerms(cause).message, { path, ...locate(cause.path), cause });
    }
    if (cause instanceof CuecardError) return new PromptFileError(cause.message, { path, ...TOP, cause });
    throw cause;
  }

  let prompt: FilePrompt;
  try {
    // An alias can make YAML contain itself, which this refuses before anything walks it.
    prompt = readPrompt(readJsonField(matter, []) as typeof matter, readEscapes(written), options);
  } catch (error) {
    throw toFileError(error);
  }
  const errors = outputErrors(prompt).map(toFileError);
  try {
    inspectTemplate(body);
  } catch (error) {
    errors.push(toFileError(error));
  }
  return { prompt, errors, body, locate };
}

function readPrompt(matter: Record<string, unknown>, body: string, options: PromptFileOptions): FilePrompt {
  const name = nameOf(matter, options);
  const template = fromBody(body, isPartialName(name), matter[EXACT_KEY]);
  const content = readContent({ ...readFrontMatter(matter, options), template });
  return { name, ...content, ...(content.partials && { keepPartials: true }) };
}

/** A variant is a prompt of its own, `name.variant`, whether the file's name or its front matter says so. */
function nameOf(matter: Record<string, unknown>, options: PromptFileOptions): string {
  const { name: fromPath } = options;
  const stated = unlessSkipped(options, () => {
    const written = readOptionalText(matter.name, ['name']);
    return written && checkName(written);
  });
  const stem = fromPath.slice(fromPath.lastIndexOf('/') + 1);
  const variantInPath = stated && stem.startsWith(`${stated}.`) ? stem.slice(stated.length + 1) : undefined;
  const variant = readOptionalText(matter.variant, ['variant']) ?? variantInPath;
  const base = stated ?? fromPath;
  const name = variant === undefined || base.endsWith(`.${variant}`) ? base : `${base}.${variant}`;
  return checkName(isPartialName(fromPath) && !isPartialName(name) ? partialName(name) : name);
}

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

  const bare = isPartial ? template : toFileBody(template);
  const isMisread = /^\uFEFF|\r|^---/m.test(bare) || fromBody(bare, isPartial) !== template;
  if (!unlessEmpty(matter) && !isMisread) return writeEscapes(bare);

  const { body, exact } = toBody(template, isPartial);
  return `---\n${await writeYaml(defined({ ...matter, [EXACT_KEY]: unlessEmpty(exact) }))}---\n${writeEscapes(body)}\n`;
}
