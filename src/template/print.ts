import { InputError } from '../core/index.js';
import { F_STRING_NAME, standaloneLine } from './parse.js';
import type { Expression, Hash, Path, TemplateFormat, TemplateNode } from './syntax.js';

/** Source that parses back to `tree`. An f-string can hold only text and plain variables. */
export function printTemplate(tree: readonly TemplateNode[], format: TemplateFormat = 'mustache'): string {
  return format === 'f-string' ? tree.map(printFString).join('') : joinPieces(tree.flatMap(toPieces));
}

/** Mustache source that renders exactly `text`. It is safe to put a tag straight after it. */
export function escapeText(text: string): string {
  return text.replace(/\{{2,100}|\{$/g, '{{"$&"}}');
}

function printFString(node: TemplateNode): string {
  if (node.type === 'text') return node.text.replace(/[{}]/g, '$&$&');
  if (node.type === 'value' && !node.path.from && !node.path.up) {
    const [name = '', ...rest] = node.path.keys;
    if (rest.length === 0 && F_STRING_NAME.exec(name)?.[0] === name) return `{${name}}`;
  }
  throw new InputError(`An f-string cannot express ${toPieces(node)[0]?.source}. Use the mustache format.`);
}

interface Piece {
  source: string;
  /** Set on a tag that takes its line with it when it stands alone: the indent that it has to keep, if any. */
  indent?: string;
}

function toPieces(node: TemplateNode): Piece[] {
  switch (node.type) {
    case 'text':
      return [{ source: escapeText(node.text) }];
    case 'value':
      return [{ source: `{{${printPath(node.path)}}}` }];
    case 'helper':
      return [{ source: `{{${printCall(node.name, node.args, node.hash)}}}` }];
    case 'partial': {
      const name = /^[\w./-]+$/.test(node.name) ? node.name : quote(node.name);
      return [
        { source: `{{> ${printCall(name, node.context ? [node.context] : [], node.hash)}}}`, indent: node.indent },
      ];
    }
    case 'block': {
      const isSection = node.kind === 'section' || node.kind === 'inverted';
      const name = isSection ? printExpression(node.args[0]) : node.kind;
      const params = node.params.length > 0 ? ` as |${node.params.join(' ')}|` : '';
      const opening = printCall(name, isSection ? [] : node.args, []) + params;
      return [
        { source: `{{${node.kind === 'inverted' ? '^' : '#'}${opening}}}`, indent: '' },
        ...node.body.flatMap(toPieces),
        ...(node.otherwise ? [{ source: '{{else}}', indent: '' }, ...node.otherwise.flatMap(toPieces)] : []),
        { source: `{{/${name}}}`, indent: '' },
      ];
    }
  }
}

/** Joins the pieces so that the rule on standalone lines gives back the white space that the tree holds. */
function joinPieces(pieces: Piece[]): string {
  const sources = pieces.map(({ source, indent }) => (indent ? `{{""~}}\n${indent}${source}\n` : source));
  const joined = sources.join('');
  let end = 0;
  const guarded = sources.map((source, index) => {
    const start = end;
    end += source.length;
    const line = pieces[index]?.indent === '' ? standaloneLine(joined, start, end) : undefined;
    return line && (line.start < start || line.end > end) ? `${source}{{""}}` : source;
  });
  return guarded.join('');
}

function printCall(head: string, args: readonly Expression[], hash: Hash): string {
  const named = hash.map(([name, value]) => `${name}=${printExpression(value)}`);
  return [head, ...args.map(printExpression), ...named].join(' ');
}

function printExpression(expression: Expression): string {
  if (expression.type === 'path') return printPath(expression);
  return typeof expression.value === 'string' ? quote(expression.value) : String(expression.value);
}

const RESERVED = /^(?:this|else|history|true|false|null|if|unless|each|with|ifEquals|unlessEquals)$/;

function printPath({ keys, from, up = 0 }: Path): string {
  const parents = '../'.repeat(up);
  if (from === 'loop') return `@${parents}${keys[0]}`;
  const names = keys.map((key) =>
    /^[\p{L}_][\p{L}\p{N}_-]*$/u.test(key) && !RESERVED.test(key) ? key : `[${key.replaceAll(']', ']]')}]`,
  );
  return parents + (from ? [from === 'root' ? '@root' : 'this', ...names] : names).join('.');
}

function quote(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&')}"`;
}
