import { InputError } from '../core/index.js';
import { isObject, own } from '../data/index.js';
import { HELPERS } from './compile-helpers.js';
import {
  type Context,
  compared,
  compileHash,
  compileReader,
  compileValue,
  isPresent,
  nameOf,
  type Reader,
} from './compile-reader.js';
import { limitError, TEMPLATE_LIMITS } from './errors.js';
import { isCondition } from './inspect.js';
import { spend, type Writer } from './run.js';
import { enter, type Loop, loopKey } from './scope.js';
import type { BlockNode, PartialNode, TemplateNode } from './syntax.js';
import { kindOf, type Values } from './values.js';

/** A tag, with the text that comes before it. */
interface Step {
  before: string;
  /** Set for a plain `{{name}}`. Most find text in the current item, and then need no call to `write`. */
  name: string | undefined;
  write: Writer;
}

/** Compiles nodes once into closures. */
export function compileTree(nodes: readonly TemplateNode[], context: Context): Writer {
  const steps: Step[] = [];
  let rest = '';
  for (const node of nodes) {
    if (node.type === 'text') rest += node.text;
    else {
      steps.push({ before: rest, name: plainName(node, context), write: compileTag(node, context) });
      rest = '';
    }
  }
  return (start, scope, run) => {
    spend(run, steps.length + 1);
    let text = start;
    const item = scope.names || run.trace ? undefined : scope.value;
    for (const { before, name, write } of steps) {
      const value = name === undefined ? undefined : own(item, name);
      text = typeof value === 'string' ? text + before + value : write(text + before, scope, run);
      if (text.length > run.room) break;
    }
    text += rest;
    if (text.length > run.room) throw limitError('output');
    return text;
  };
}

function plainName(node: TemplateNode, { params }: Context): string | undefined {
  if (node.type !== 'value' || params.length > 0) return undefined;
  const { keys, from, up } = node.path;
  return keys.length === 1 && !from && !up ? keys[0] : undefined;
}

function compileTag(node: Exclude<TemplateNode, { type: 'text' }>, context: Context): Writer {
  if (node.type === 'value') return compileValue(node.path, context);
  if (node.type === 'block') return compileBlock(node, context);
  return node.type === 'partial' ? compilePartial(node, context) : HELPERS[node.name](node, context);
}

function compileBlock(node: BlockNode, context: Context): Writer {
  const inner = { ...context, depth: context.depth + 1 };
  const body = compileTree(node.body, { ...inner, params: [...context.params, ...node.params] });
  const otherwise = compileTree(node.otherwise ?? [], inner);
  const read = compileReader(node.args[0], context, isCondition(node));
  const { kind, params } = node;

  if (kind === 'ifEquals' || kind === 'unlessEquals') {
    const readOther = compileReader(node.args[1], context, true);
    const [same, different] = kind === 'ifEquals' ? [body, otherwise] : [otherwise, body];
    return (text, scope, run) => {
      const isSame = compared(read(scope, run), run) === compared(readOther(scope, run), run);
      return (isSame ? same : different)(text, scope, run);
    };
  }
  if (kind === 'if' || kind === 'unless' || kind === 'inverted') {
    const [yes, no] = kind === 'if' ? [body, otherwise] : [otherwise, body];
    return (text, scope, run) => (isPresent(read(scope, run)) ? yes : no)(text, scope, run);
  }

  const bind = (value: unknown, key?: unknown): Values =>
    Object.fromEntries(params.map((name, index) => [name, index === 0 ? value : key]));
  return (start, scope, run) => {
    const value = read(scope, run);
    if (!isPresent(value)) return otherwise(start, scope, run);
    if (kind === 'with' || (kind === 'section' && !Array.isArray(value) && !(value instanceof Set))) {
      const isFlag = value === true && kind === 'section';
      return body(start, isFlag ? scope : enter(scope, value, params.length > 0 ? bind(value) : undefined), run);
    }
    const { items, keys } = entriesOf(value, node);
    run.trace?.looped.add(value);
    if (items.length === 0) return otherwise(start, scope, run);
    const loop: Loop = { index: 0, length: items.length, keys };
    const turn = enter(scope, undefined, undefined, loop);
    let text = start;
    for (; loop.index < loop.length; loop.index++) {
      turn.value = items[loop.index];
      if (params.length > 0) turn.names = bind(turn.value, loopKey(loop));
      text = body(text, turn, run);
    }
    return text;
  };
}

function entriesOf(value: unknown, node: BlockNode): { items: readonly unknown[]; keys?: readonly unknown[] } {
  if (Array.isArray(value)) return { items: value };
  if (value instanceof Set) return { items: [...value] };
  if (value instanceof Map) return { items: [...value.values()], keys: [...value.keys()] };
  if (isObject(value) && !(value instanceof Promise)) return { items: Object.values(value), keys: Object.keys(value) };
  throw new InputError(`#each needs a list or a plain object, but "${nameOf(node.args[0])}" is ${kindOf(value)}.`);
}

function compilePartial({ name, context: item, hash, indent }: PartialNode, context: Context): Writer {
  const readItem: Reader = item ? compileReader(item, context) : (scope) => scope.value;
  const readNames = compileHash(hash, context);
  const depth = context.depth + 1;
  let write: Writer | undefined;
  return (start, scope, run) => {
    run.depth += depth;
    if (run.depth > TEMPLATE_LIMITS.nesting) throw limitError('nesting');
    spend(run, hash.length);
    write ??= context.partial(name, indent);
    const inner = item || hash.length > 0 ? enter(scope, readItem(scope, run), readNames(scope, run)) : scope;
    const text = write(start, inner, run);
    run.depth -= depth;
    return text;
  };
}
