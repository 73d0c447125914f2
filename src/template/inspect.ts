import { parseTemplate } from './parse.js';
import type { BlockNode, Expression, Position, TemplateFormat, TemplateNode } from './syntax.js';

/** One use of a variable, at the position of its tag. */
export interface VariableUse extends Position {
  /** The variable: `user` in `{{user.email}}`. */
  name: string;
  path: readonly string[];
  /** Printed or passed on, tested, gone through by `#each`, or inserted by `{{history name}}`. */
  as: 'value' | 'condition' | 'list' | 'messages';
  /** Set on a condition that compares the value with another, instead of testing it. */
  compared?: true;
  /** Set where it may be a list or an object, though no field is named: `#with`, `{{json}}` or a partial's argument. */
  structured?: true;
  /** Inside a loop, section or `#with`, where the name may be a field of the item instead of a variable. */
  scoped: boolean;
  /** Whether every render fails without it. */
  required: boolean;
}

/** One `{{> partial}}` tag. */
export interface PartialUse extends Position {
  name: string;
  /** Names that the tag or the blocks around it supply to the partial. */
  bound: readonly string[];
  /** Whether every render includes it, with the template's own variables. */
  required: boolean;
}

/** What `inspectTemplate` finds. */
export interface TemplateFacts {
  variables: VariableUse[];
  partials: PartialUse[];
  /** Whether there is a `{{history}}` tag without a name. */
  hasHistory: boolean;
  /** Whether the variables are used as one object, as in `{{json this}}`, so that any of them may be printed. */
  usesAll: boolean;
}

/** Every use of a variable or partial in one source, in order. It does not look inside the partials. */
export function inspectTemplate(source: string, format: TemplateFormat = 'mustache'): TemplateFacts {
  return inspectTree(parseTemplate(source, format));
}

export function inspectTree(tree: readonly TemplateNode[]): TemplateFacts {
  const facts: TemplateFacts = { variables: [], partials: [], hasHistory: false, usesAll: false };
  visit(tree, { facts, depth: 0, bound: [], always: true });
  return facts;
}

/** Only `#each` and `#with` need their argument, and only when they have no `{{else}}` to fall back on. */
export function isCondition({ kind, otherwise }: BlockNode): boolean {
  return (kind !== 'each' && kind !== 'with') || otherwise !== undefined;
}

interface VisitState {
  facts: TemplateFacts;
  /** How many items lie between here and the template's variables. */
  depth: number;
  bound: readonly string[];
  /** Whether every render comes here. */
  always: boolean;
}

function visit(nodes: readonly TemplateNode[], place: VisitState): void {
  for (const node of nodes) {
    if (node.type === 'text') continue;
    const { line, column } = node.position ?? { line: 1, column: 1 };
    const compares = node.type === 'block' && node.args.length > 1;
    const structured = takesData(node);
    const use = (expression: Expression, as: VariableUse['as'] = 'value'): void =>
      record(expression, place, {
        as,
        line,
        column,
        ...(compares && { compared: true }),
        ...(structured && { structured }),
      });

    if (node.type === 'value') use(node.path);
    else if (node.type === 'block') {
      for (const arg of node.args) use(arg, isCondition(node) ? 'condition' : node.kind === 'each' ? 'list' : 'value');
      const entersItem = node.kind === 'section' || node.kind === 'each' || node.kind === 'with';
      const bound = [...place.bound, ...node.params];
      visit(node.body, { ...place, depth: place.depth + Number(entersItem), bound, always: false });
      visit(node.otherwise ?? [], { ...place, always: false });
    } else if (node.type === 'helper') {
      if (node.name === 'history' && node.args.length === 0) place.facts.hasHistory = true;
      for (const arg of node.args) use(arg, node.name === 'history' ? 'messages' : 'value');
      for (const [name, value] of node.hash)
        use(value, node.name === 'media' && name !== 'url' ? 'condition' : 'value');
    } else {
      if (node.context) use(node.context);
      for (const [, value] of node.hash) use(value);
      const bound = [...place.bound, ...node.hash.map(([name]) => name)];
      place.facts.partials.push({ name: node.name, bound, required: place.always && !node.context, line, column });
    }
  }
}

function takesData(node: TemplateNode): boolean {
  if (node.type === 'block') return node.kind === 'with';
  return node.type === 'partial' || (node.type === 'helper' && node.name === 'json');
}

function record(
  expression: Expression,
  place: VisitState,
  use: Pick<VariableUse, 'as' | 'compared' | 'structured' | 'line' | 'column'>,
): void {
  if (expression.type === 'literal' || expression.from === 'loop') return;
  const { keys: path, from, up = 0 } = expression;
  const scoped = from !== 'root' && up < place.depth;
  if (scoped && from === 'this') return;
  const [name] = path;
  if (name === undefined) place.facts.usesAll = true;
  else if (from || up > 0 || !place.bound.includes(name)) {
    place.facts.variables.push({ name, path, scoped, required: place.always && use.as !== 'condition', ...use });
  }
}
