import type { Document, LineCounter, Node, ParsedNode, CST as Syntax, YAMLMap } from 'yaml';
import { messageOf } from '../../core/index.js';
import { boundedCache, remember } from '../../data/index.js';
import type { Position } from '../../template/index.js';
import type { FieldPath } from '../errors.js';
import { normalizeText, PromptFileError } from './source.js';

interface YamlDocument {
  value: unknown;
  /** Where a field is written; for one that is not, the nearest field around it. */
  locate(field: FieldPath): Position;
}

/** The library holds some hundreds of bytes for each key, value, mark and run of spaces, and more for each open level. */
const YAML_LIMITS = { tokens: 500_000, depth: 500 } as const;
const CHECK_EVERY_TOKENS = 100_000;
const OPTIONS = { stringKeys: true, uniqueKeys: false, merge: true } as const;

/** Every document in a text. A warning, such as an unknown tag, is an error: it would change a value quietly. */
export async function readYaml(source: string, path: string): Promise<YamlDocument[]> {
  const yaml = await import('yaml');
  const { Composer, CST, Lexer, Parser, visit } = yaml;
  const text = normalizeText(source);
  const lineCounter = new yaml.LineCounter();

  function invalid(cause: unknown, offset = 0): PromptFileError {
    const position = positionAt(lineCounter, offset);
    const hint = hintFor(text.split('\n')[position.line - 1] ?? '');
    return new PromptFileError(`Invalid YAML: ${messageOf(cause)}. ${hint}`.trim(), { path, ...position, cause });
  }

  // The library's own check for repeated keys compares every pair of them.
  function refuseRepeats(_: unknown, { items }: YAMLMap): void {
    const seen = new Set<string>();
    for (const { key } of items) {
      if (seen.has(String(key))) throw invalid(`the key "${key}" is repeated`, startOf(key));
      seen.add(String(key));
    }
  }

  // One quoted string can hold millions of them.
  function refuseBadEscapes({ key, value }: Syntax.CollectionItem): void {
    for (const token of [key, value]) {
      if (token?.type !== 'double-quoted-scalar') continue;
      CST.resolveAsScalar(token, true, (offset, _code, message) => {
        throw invalid(message, offset);
      });
    }
  }

  /** Throws the first fault, if there are more than `allowed`. */
  function compose(syntax: Syntax.Token[], allowed = 0): Document.Parsed[] {
    for (const token of syntax) if (token.type === 'document') CST.visit(token, refuseBadEscapes);
    const documents = [...new Composer<ParsedNode>(OPTIONS).compose(syntax)];
    const faults = documents.flatMap(({ errors, warnings }) => [...errors, ...warnings]);
    if (faults[0] && faults.length > allowed) throw invalid(faults[0], faults[0].pos[0]);
    return documents;
  }

  const checkpoints: number[] = [];
  function* parseWithinLimits(): Generator<Syntax.Token> {
    const parser = new Parser(lineCounter.addNewLine);
    lineCounter.addNewLine(0);
    let tokens = 0;
    const refuse = (reason: string): never => {
      throw new PromptFileError(reason, { path, ...positionAt(lineCounter, parser.offset) });
    };
    for (const token of new Lexer().lex(text)) {
      if (++tokens > YAML_LIMITS.tokens) refuse(`The YAML has more than ${YAML_LIMITS.tokens} tokens. Shorten it.`);
      if (parser.stack.length > YAML_LIMITS.depth) refuse(`The YAML is nested more than ${YAML_LIMITS.depth} deep.`);
      if (tokens % CHECK_EVERY_TOKENS === 0) checkpoints.push(parser.offset);
      yield* parser.next(token);
    }
    yield* parser.end();
  }

  let syntax = [...parseWithinLimits()];
  // The library cannot be told to stop at the first fault, and each takes a kilobyte. So a long text is first read up
  // to each checkpoint, where cutting it off accounts for at most two faults in each open level.
  if (checkpoints.length > 0) {
    syntax = [];
    for (const end of checkpoints) compose([...new Parser().parse(text.slice(0, end))], 2 * YAML_LIMITS.depth);
    syntax = [...new Parser().parse(text)];
  }

  return compose(syntax).map((document, index) => {
    try {
      visit(document, { Map: refuseRepeats });
      return { value: document.toJS(), locate: locator(yaml, text, index) };
    } catch (error) {
      throw error instanceof PromptFileError ? error : invalid(error, document.range[0]);
    }
  });
}

/** A syntax tree is many times the size of its text, so none is kept: a text is parsed again to find a place in it. */
const parsedAgain = boundedCache<string, { documents: Document.Parsed[]; lineCounter: LineCounter }>(4);

function locator(yaml: typeof import('yaml'), text: string, index: number): YamlDocument['locate'] {
  return (field) => {
    const { LineCounter, isMap, isScalar, isSeq, parseAllDocuments } = yaml;
    const { documents, lineCounter } = remember(parsedAgain, text, () => {
      const lineCounter = new LineCounter();
      return { documents: parseAllDocuments(text, { ...OPTIONS, lineCounter }), lineCounter };
    });
    let node: unknown = documents[index]?.contents;
    let offset = startOf(node) ?? 0;
    for (const step of field) {
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && keyMatches(key.value, step)) : undefined;
      const item = isSeq(node) ? node.items[Number(step)] : undefined;
      offset = startOf(pair?.key ?? item) ?? offset;
      node = pair?.value ?? item;
    }
    return positionAt(lineCounter, offset);
  };
}

function positionAt(lineCounter: LineCounter, offset: number): Position {
  const { line, col } = lineCounter.linePos(offset);
  return { line, column: col };
}

/** Mistakes that are hard to see, and that the parser's own messages do not name. */
const COMMON_MISTAKES: [RegExp, string][] = [
  [/\u00a0/, 'The line holds a no-break space. Replace it with a plain one.'],
  [/^ *\t/, 'Indent with spaces, not tabs.'],
  [/^```/, 'Remove the Markdown fence.'],
  [/: [^"'{[]*: /, 'Put quotes around a value that holds ": ".'],
];

export function hintFor(line: string): string {
  return COMMON_MISTAKES.find(([pattern]) => pattern.test(line))?.[1] ?? '';
}

function startOf(node: unknown): number | undefined {
  return (node as Node | null | undefined)?.range?.[0];
}

/** Picoschema writes the field `tags` as `tags?` or `tags(array)`. */
function keyMatches(key: unknown, field: string | number): boolean {
  return key === field || String(key).replace(/ ?[?(].*/s, '') === field;
}

/** YAML that reads back as exactly this JSON value. Where the usual style would not, it is written as JSON. */
export async function writeYaml(value: unknown): Promise<string> {
  const { stringify } = await import('yaml');
  const text = stringify(value, { lineWidth: 0, aliasDuplicateObjects: false, doubleQuotedAsJSON: true });
  const [document] = await readYaml(text, '').catch(() => []);
  return JSON.stringify(document?.value) === JSON.stringify(value) ? text : `${JSON.stringify(value, null, 2)}\n`;
}
