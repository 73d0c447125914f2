import { InputError } from '../core/index.js';
import {
  type Expression,
  escapeText,
  type HelperNode,
  type Path,
  parseTemplate,
  printTemplate,
  type TemplateNode,
  TemplateSyntaxError,
  toMessages,
} from '../template/index.js';
import { ROLES } from '../template/internal.js';

// Other tools' template languages, as Cuecard's syntax tree. Printing the tree then takes care of all escaping.

const NAME = String.raw`[\p{L}\p{N}_][\p{L}\p{M}\p{N}_-]*`;
/** Braces that prompts about code and mathematics quote: GitHub Actions' `${{ secrets.KEY }}`, and LaTeX's `x^{{2}}`. */
const QUOTED = String.raw`(?<=\$\{\{ ?)(?:github|secrets|env|vars|inputs|matrix|steps|needs|runner)\.|[\p{N}-]+[ \t.}]`;
const PLAIN_VARIABLE = new RegExp(String.raw`\{\{[ \t]*(?!${QUOTED})(${NAME}(?:\.${NAME})*)[ \t]*\}\}`, 'u');
/** A Mustache tag with no sigil. */
const VALUE_TAG = /(?<!\{)\{\{(?!\s*[#^/>!&{])([^{}]*)\}\}/g;
/** A line of several tags that print nothing. mustache.js drops it, where the specification drops only a lone tag's. */
const SILENT_LINE = /^[ \t]*(?:\{\{[#^/!][^{}]*\}\}[ \t]*){2,}$/gm;

export function text(value: string): TemplateNode[] {
  return value === '' ? [] : [{ type: 'text', text: value }];
}

export function pathTo(...keys: string[]): Path {
  return { type: 'path', keys };
}

function literal(value: string): Expression {
  return { type: 'literal', value };
}

/** `{{name}}` is a variable, and any other braces are text. */
export function fromPlainText(source: string): TemplateNode[] {
  return source
    .split(PLAIN_VARIABLE)
    .flatMap((piece, index) => (index % 2 ? [{ type: 'value', path: pathTo(...piece.split('.')) }] : text(piece)));
}

/** Plain Mustache has no helpers and no reserved words: `{{history}}` and `{{first name}}` are variables. */
export function fromMustache(source: string, notes: string[]): TemplateNode[] {
  function respell(tag: string, inside: string): string {
    const name = inside.trim();
    if (name === '.') return tag;
    if (/^[^"':\n]+$/.test(name)) return printTemplate([{ type: 'value', path: pathTo(...name.split('.')) }]);
    notes.push(`${tag.slice(0, 40)} names no variable, so it stays text.`);
    return escapeText(tag);
  }

  try {
    if (source.includes('{{=')) return parseTemplate(source);
    const spread = source.replace(SILENT_LINE, (line) => line.replace(/\}\}[ \t]*\{\{/g, '}}\n{{'));
    return parseTemplate(spread.replace(VALUE_TAG, respell));
  } catch (error) {
    if (!(error instanceof TemplateSyntaxError)) throw error;
    notes.push(`The text is not valid Mustache (${error.problem}), so all but its plain {{variables}} stays text.`);
    return fromPlainText(source);
  }
}

/** Anything more than `{{ name }}` would need Jinja to run. */
export function fromJinja(source: string): TemplateNode[] {
  // Jinja drops one final line break.
  const nodes = fromPlainText(source.replace(/\n$/, ''));
  for (const node of nodes) {
    const [code] = (node.type === 'text' && /\{[{%#].{0,40}/.exec(node.text)) || [];
    if (code) throw new InputError(`Only plain variables carry over from jinja2. Rewrite "${code}" as Mustache.`);
  }
  return nodes;
}

export function message(role: unknown, body: TemplateNode[]): TemplateNode[] {
  const spelling = String(role).trim().toLowerCase();
  if (!ROLES.has(spelling)) {
    throw new InputError(`A message has the role "${role}". Change it to system, user, assistant or tool.`);
  }
  return [{ type: 'helper', name: 'role', args: [literal(spelling)], hash: [] }, ...body];
}

/** The place of a list of messages that the caller supplies. */
export function placeholder(name: string): TemplateNode[] {
  return [{ type: 'helper', name: 'history', args: [pathTo(name)], hash: [] }];
}

/** An image or file whose address is text, a variable, or text and then a variable. */
function media(url: TemplateNode[], fields: Record<string, unknown>): TemplateNode[] {
  const [first, second, ...more] = url;
  const last = second ?? first;
  const address = last?.type === 'value' ? last.path : last?.type === 'text' && !second && literal(last.text);
  const prefix = second && first?.type === 'text' ? first.text : undefined;
  if (!address || more.length > 0 || (second && prefix === undefined)) {
    throw new InputError("An image's address is put together from several parts. Make it one variable.");
  }
  const hash = Object.entries({ prefix, ...fields }).flatMap(([key, value]): HelperNode['hash'] =>
    typeof value === 'string' ? [[key, literal(value)]] : [],
  );
  return [{ type: 'helper', name: 'media', args: [], hash: [['url', address], ...hash] }];
}

/** The tree with each node but the blocks replaced. */
export function mapLeaves(
  nodes: readonly TemplateNode[],
  replace: (node: TemplateNode) => TemplateNode[],
): TemplateNode[] {
  return nodes.flatMap((node) => {
    if (node.type !== 'block') return replace(node);
    const otherwise = node.otherwise && mapLeaves(node.otherwise, replace);
    return [{ ...node, body: mapLeaves(node.body, replace), otherwise }];
  });
}

/** A message's content as OpenAI's two APIs write it, which the other tools follow: text, or a list of parts. */
export function fromContent(content: unknown, parse: (text: string) => TemplateNode[]): TemplateNode[] {
  const parts = toMessages({ role: 'user', content }, 'A message')[0]?.content ?? [];
  if (typeof parts === 'string') return parse(parts);
  return parts.flatMap((part) => {
    if (part.type === 'text') return parse(part.text);
    return media(parse(part.url), { type: part.type, filename: part.filename, detail: part.detail });
  });
}
