/** `{{name}}` or `{name}` syntax. */
export type TemplateFormat = 'mustache' | 'f-string';

/** A place in a template. Both numbers count from 1. */
export interface Position {
  line: number;
  column: number;
}

/** Both formats parse to a list of these. A tree built by hand may leave the positions out. */
export type TemplateNode = TextNode | ValueNode | BlockNode | PartialNode | HelperNode;

/** Literal text. */
export interface TextNode {
  type: 'text';
  text: string;
}

/** `{{path}}` */
export interface ValueNode {
  type: 'value';
  path: Path;
  position?: Position;
}

export type BlockKind = 'section' | 'inverted' | 'if' | 'unless' | 'each' | 'with' | 'ifEquals' | 'unlessEquals';

/** `{{#if a}}…{{/if}}`, and the other blocks. */
export interface BlockNode {
  type: 'block';
  kind: BlockKind;
  args: [Expression, ...Expression[]];
  /** The names in `as |item index|`. */
  params: string[];
  body: TemplateNode[];
  /** What follows `{{else}}`. An `{{else if}}` is a block of its own in here. */
  otherwise?: TemplateNode[];
  position?: Position;
}

/** `{{> name}}` */
export interface PartialNode {
  type: 'partial';
  name: string;
  context?: Expression;
  hash: Hash;
  /** The white space before a tag that is alone on its line. It goes before every line of the partial. */
  indent: string;
  position?: Position;
}

export type HelperName = 'role' | 'history' | 'media' | 'section' | 'json';

/** `{{role "user"}}`, and the other built-in helpers. */
export interface HelperNode {
  type: 'helper';
  name: HelperName;
  args: Expression[];
  hash: Hash;
  position?: Position;
}

/** `name=value` arguments, in the order written. */
export type Hash = [name: string, value: Expression][];

/** A tag's argument. */
export type Expression = Path | Literal;

/** A reference to a value, such as `user.name`. */
export interface Path {
  type: 'path';
  keys: string[];
  /**
   * Where the first key is sought: only in the current item (`this.a`), in the template's variables (`@root.a`, `@a`),
   * or in the innermost loop (`@index`). Left out, in the current item and then outwards.
   */
  from?: 'this' | 'root' | 'loop';
  /** How many `../` come first. */
  up?: number;
}

/** A constant in a tag. */
export interface Literal {
  type: 'literal';
  value: string | number | boolean | null;
}

/** Adds text to a list of nodes, which never holds empty text or two texts in a row. */
export function appendText(nodes: TemplateNode[], text: string): void {
  const last = nodes.at(-1);
  if (last?.type === 'text') last.text += text;
  else if (text) nodes.push({ type: 'text', text });
}

/** Turns offsets, asked for in rising order, into positions with one pass over the source. */
export function locator(source: string): (offset: number) => Position {
  let line = 1;
  let lineStart = 0;
  let lineEnd = source.indexOf('\n');
  return (offset) => {
    while (lineEnd !== -1 && lineEnd < offset) {
      line++;
      lineStart = lineEnd + 1;
      lineEnd = source.indexOf('\n', lineStart);
    }
    return { line, column: offset - lineStart + 1 };
  };
}
