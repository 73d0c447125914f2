import type { Role } from '../core/index.js';
import { TemplateSyntaxError } from './errors.js';
import type {
  BlockKind,
  BlockNode,
  Expression,
  Hash,
  HelperName,
  PartialNode,
  Path,
  Position,
  TemplateNode,
} from './syntax.js';

/** What stands between a tag's sigil and its closing delimiter, and where the tag starts. */
export interface TagText {
  text: string;
  position: Position;
}

/** Every spelling of a role: ours, OpenAI's, Dotprompt's and LangChain's. */
export const ROLES: ReadonlyMap<unknown, Role> = new Map<string, Role>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['human', 'user'],
  ['assistant', 'assistant'],
  ['model', 'assistant'],
  ['ai', 'assistant'],
  ['tool', 'tool'],
  ['function', 'tool'],
]);

const LOOP_FACTS: readonly string[] = ['index', 'key', 'first', 'last'];
export const BRACES_FIX = 'For literal braces, write {{"{{"}}.';

/** A string in either kind of quotes, or a name in brackets, where `]]` stands for `]`. */
export const QUOTED = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\[(?:[^\]]|\]\])*\]/sy;
const BARE = String.raw`[^\s.[\]"'=(){}|~,]+`;
const KEY = new RegExp(String.raw`(?:^|\.)(${BARE})|\.?\[((?:[^\]]|\]\])*)\]`, 'gy');
const WORD = new RegExp(String.raw`\s*(?:(${BARE})\s*=\s*)?((?:${QUOTED.source}|[^\s"'[=])+)`, 'gsy');

interface Signature {
  args: readonly [least: number, most: number];
  hash?: readonly string[];
  params?: number;
  usage: string;
}

const BLOCKS = new Map<string, Signature>([
  ['if', { args: [1, 1], usage: '{{#if name}}' }],
  ['unless', { args: [1, 1], usage: '{{#unless name}}' }],
  ['each', { args: [1, 1], params: 2, usage: '{{#each list}} or {{#each list as |item index|}}' }],
  ['with', { args: [1, 1], params: 1, usage: '{{#with object}} or {{#with object as |name|}}' }],
  ['ifEquals', { args: [2, 2], usage: '{{#ifEquals name "value"}}' }],
  ['unlessEquals', { args: [2, 2], usage: '{{#unlessEquals name "value"}}' }],
]);

const HELPERS = new Map<string, Signature>([
  ['role', { args: [1, 1], hash: ['id', 'name'], usage: '{{role "system"}}, with system, user, assistant or tool' }],
  ['history', { args: [0, 1], usage: '{{history}} or {{history name}}' }],
  [
    'media',
    { args: [0, 0], hash: ['url', 'prefix', 'contentType', 'type', 'filename', 'detail'], usage: '{{media url=name}}' },
  ],
  ['section', { args: [1, 1], usage: '{{section "name"}}' }],
  ['json', { args: [1, 1], hash: ['indent'], usage: '{{json name}} or {{json name indent=2}}' }],
]);

/** `{{name}}`, `{{"text"}}` or a helper. Alone, every helper's name but `history` is an ordinary variable. */
export function parseInline(tag: TagText): TemplateNode {
  const { position } = tag;
  const { head, args, hash } = parseCall(tag);
  if (args.length + hash.length === 0 && head !== 'history') {
    const text = parseString(head);
    return text === undefined ? { type: 'value', path: parsePath(head, tag), position } : { type: 'text', text };
  }
  const signature = HELPERS.get(head);
  if (!signature) {
    const fix = BLOCKS.has(head)
      ? `Open the block with {{#${head} …}}.`
      : `The helpers are ${[...HELPERS.keys()].join(', ')}. Write a name with spaces as {{[a name]}}. ${BRACES_FIX}`;
    fail(tag, `Unknown helper "${head}"`, fix);
  }
  const [first] = args;
  if (head === 'role' && first?.type === 'path') {
    fail(tag, 'A role cannot come from a variable', `Write ${signature.usage}, in quotes.`);
  }
  const fits =
    matches(signature, args, hash) &&
    (head !== 'role' || (first?.type === 'literal' && ROLES.has(first.value))) &&
    (head !== 'history' || first?.type !== 'literal') &&
    (head !== 'media' || hash.some(([name]) => name === 'url'));
  if (!fits) fail(tag, `Wrong arguments for "${head}"`, `Write ${signature.usage}.`);
  return { type: 'helper', name: head as HelperName, args, hash, position };
}

/** An opening tag, and the name that its closing tag has to repeat. */
export function parseBlock(tag: TagText, inverted: boolean): { block: BlockNode; name: string } {
  const { position } = tag;
  const named = /\sas\s+\|([^|]*)\|$/.exec(tag.text);
  const params = named?.[1]?.trim().split(/\s+/) ?? [];
  const { head, args, hash } = parseCall({ text: tag.text.slice(0, named?.index).trimEnd(), position });
  const signature = inverted ? undefined : BLOCKS.get(head);
  if (signature) {
    if (!matches(signature, args, hash) || params.length > (signature.params ?? 0)) {
      fail(tag, `Wrong arguments for "#${head}"`, `Write ${signature.usage}.`);
    }
    const kind = head as BlockKind;
    return { name: head, block: { type: 'block', kind, args: args as BlockNode['args'], params, body: [], position } };
  }
  if (args.length + hash.length + params.length > 0) {
    fail(tag, `Unknown block "${head}"`, `The blocks are #${[...BLOCKS.keys()].join(', #')} and {{#name}}.`);
  }
  const kind = inverted ? 'inverted' : 'section';
  return { name: head, block: { type: 'block', kind, args: [parsePath(head, tag)], params, body: [], position } };
}

export function parsePartial(tag: TagText, indent: string): PartialNode {
  const { head, args, hash } = parseCall(tag);
  if (args.length > 1 || head.startsWith('(')) {
    fail(tag, 'Wrong arguments for a partial', 'Write {{> name}}, {{> name item}} or {{> "a name" key=value}}.');
  }
  const name = parseString(head) ?? head;
  return { type: 'partial', name, ...(args[0] && { context: args[0] }), hash, indent, position: tag.position };
}

function matches({ args: [least, most], hash: names = [] }: Signature, args: Expression[], hash: Hash): boolean {
  return args.length >= least && args.length <= most && hash.every(([name]) => names.includes(name));
}

function parseCall(tag: TagText): { head: string; args: Expression[]; hash: Hash } {
  const args: Expression[] = [];
  const hash: Hash = [];
  if (/^\w+$/.test(tag.text)) return { head: tag.text, args, hash };
  const [first, ...rest] = readAll(WORD, tag.text) ?? [];
  if (!first?.[2] || first[1]) unreadable(tag);
  for (const [, name, word = ''] of rest) {
    if (name === undefined) args.push(parseExpression(word, tag));
    else hash.push([name, parseExpression(word, tag)]);
  }
  return { head: first[2], args, hash };
}

function parseExpression(word: string, tag: TagText): Expression {
  if (word.startsWith('(')) fail(tag, 'Subexpressions are not supported', 'Use #ifEquals, or pass the result in.');
  const value = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?)$/.test(word) ? JSON.parse(word) : parseString(word);
  return value === undefined ? parsePath(word, tag) : { type: 'literal', value };
}

function parseString(word: string): string | undefined {
  QUOTED.lastIndex = 0;
  if ((word[0] !== '"' && word[0] !== "'") || QUOTED.exec(word)?.[0] !== word) return undefined;
  return word.slice(1, -1).replace(/\\(["'\\])/g, '$1');
}

function parsePath(word: string, tag: TagText): Path {
  if (/^\w+$/.test(word) && word !== 'this') return { type: 'path', keys: [word] };
  const [prefix = '', at, parents = '', self] = /^(@?)((?:\.\.(?:\/|$))*)(this(?:[./]|$)|\.(?:\/|$))?/.exec(word) ?? [];
  const segments = readAll(KEY, word.slice(prefix.length)) ?? unreadable(tag);
  const keys = segments.map(([, bare, bracketed = '']) => bare ?? bracketed.replaceAll(']]', ']'));
  const up = Math.ceil(parents.length / 3);
  const path: Path = { type: 'path', keys, ...(up > 0 && { up }) };
  if (!at) return self || keys.length === 0 ? { ...path, from: 'this' } : path;
  const [first] = keys;
  if (first === undefined || self) unreadable(tag);
  if (keys.length === 1 && LOOP_FACTS.includes(first)) return { ...path, from: 'loop' };
  return { type: 'path', keys: first === 'root' ? keys.slice(1) : keys, from: 'root' };
}

/** The matches of a sticky pattern, if together they are the whole text. */
function readAll(pattern: RegExp, text: string): RegExpExecArray[] | undefined {
  const found = [...text.matchAll(pattern)];
  return found.reduce((length, [match]) => length + match.length, 0) === text.length ? found : undefined;
}

function unreadable(tag: TagText): never {
  fail(tag, `Cannot read the tag {{${tag.text.slice(0, 60)}}}`, `Write a variable as {{name}}. ${BRACES_FIX}`);
}

export function fail({ position }: { position: Position }, problem: string, fix: string): never {
  throw new TemplateSyntaxError(problem, { ...position, fix });
}
