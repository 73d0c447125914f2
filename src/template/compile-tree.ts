import { InputError, type MediaPart, type Message, type Role } from '../core/index.js';
import { limitError, TEMPLATE_LIMITS } from './errors.js';
import { isCondition } from './inspect.js';
import { toMessages, transcript } from './messages.js';
import { ROLES } from './parse-tag.js';
import { addMedia, endMessage, noteMissing, type Run, type Speaker, spend, type Writer } from './run.js';
import { compileLookup, enter, type Loop, loopKey, type Scope } from './scope.js';
import type { BlockNode, Expression, Hash, HelperNode, PartialNode, TemplateNode } from './syntax.js';
import { isRecord, kindOf, MediaValue, own, printJson, printValue, type Values } from './values.js';

export interface Context {
  /** Whether this path may lead nowhere. */
  mayBeAbsent(keys: readonly string[]): boolean;
  /** The compiled partial. Asked for at render time, because a partial may include itself. */
  partial(name: string, indent: string): Writer;
  params: readonly string[];
  depth: number;
}

type Reader = (scope: Scope, run: Run) => unknown;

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

function compileReader(expression: Expression | undefined, context: Context, optional = false): Reader {
  if (expression?.type !== 'path') return () => expression?.value;
  const lookup = compileLookup(expression, context.params);
  // `{{item.note}}` under `as |item|` is the field that `{{note}}` would be.
  const { keys } = expression;
  const path = context.params.includes(keys[0] ?? '') ? keys.slice(1) : keys;
  const needed = optional || context.mayBeAbsent(path) ? undefined : nameOf(expression);
  return (scope, run) => {
    const value = lookup(scope, run.trace);
    if (value === undefined) {
      if (needed) noteMissing(run, needed);
    } else run.trace?.reached.add(value);
    return value;
  };
}

/** Notes that all of a value went into the prompt. */
function whole<Value>(value: Value, run: Run): Value {
  if (value !== undefined) run.trace?.kept.set(value, value);
  return value;
}

/** Notes that a value was compared. An object is equal only to itself, whatever it holds. */
function compared(value: unknown, run: Run): unknown {
  return typeof value === 'object' ? value : whole(value, run);
}

function nameOf(expression: Expression | undefined): string {
  if (expression?.type !== 'path') return String(expression?.value);
  const { keys, from } = expression;
  return (from === 'loop' ? '@' : '') + (keys.length > 1 ? keys.join('.') : keys[0] || 'this');
}

function compileValue(expression: Expression, context: Context, optional = false): Writer {
  const read = compileReader(expression, context, optional);
  const name = nameOf(expression);
  return (text, scope, run) => {
    const value = whole(read(scope, run), run);
    return value instanceof MediaValue ? addMedia(text, run, value.toJSON()) : text + printValue(value, name);
  };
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

/** False for an absent value, null, false, 0, empty text and an empty list. */
function isPresent(value: unknown): boolean {
  if (typeof value !== 'object') return Boolean(value);
  if (Array.isArray(value)) return value.length > 0;
  return value instanceof Set || value instanceof Map ? value.size > 0 : value !== null;
}

function entriesOf(value: unknown, node: BlockNode): { items: readonly unknown[]; keys?: readonly unknown[] } {
  if (Array.isArray(value)) return { items: value };
  if (value instanceof Set) return { items: [...value] };
  if (value instanceof Map) return { items: [...value.values()], keys: [...value.keys()] };
  if (isRecord(value) && !(value instanceof Promise)) return { items: Object.values(value), keys: Object.keys(value) };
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

/** Every argument is required, or only `needed` if that is given. */
function compileHash(hash: Hash, context: Context, needed?: string): (scope: Scope, run: Run) => Values {
  const readers = hash.map(
    ([name, value]) => [name, compileReader(value, context, needed !== undefined && name !== needed)] as const,
  );
  return (scope, run) => Object.fromEntries(readers.map(([name, read]) => [name, read(scope, run)]));
}

/** A helper's arguments, all of which go into the prompt. */
function compileFields(hash: Hash, context: Context, needed?: string): (scope: Scope, run: Run) => Values {
  const read = compileHash(hash, context, needed);
  return (scope, run) => {
    const fields = read(scope, run);
    for (const value of Object.values(fields)) whole(value, run);
    return fields;
  };
}

const HELPERS: Record<HelperNode['name'], (node: HelperNode, context: Context) => Writer> = {
  role({ args: [name], hash }, context) {
    const speaker: Speaker = { role: ROLES.get(nameOf(name)) as Role };
    const readCall = hash.length > 0 ? compileFields(hash, context) : undefined;
    return (text, scope, run) => {
      if (!run.draft) return text;
      endMessage(text, run, run.draft);
      run.draft.speaker = readCall ? answering(speaker, readCall(scope, run)) : speaker;
      return '';
    };
  },

  history({ args: [list] }, context) {
    if (list) {
      const read = compileReader(list, context);
      return (text, scope, run) => {
        const value = read(scope, run) ?? [];
        const messages = toMessages(value, nameOf(list));
        run.trace?.kept.set(value, messages);
        return insertMessages(text, run, messages);
      };
    }
    const writeVariable = compileValue({ type: 'path', keys: ['history'] }, context, true);
    return (text, scope, run) => {
      const history = run.draft?.history ?? [];
      let root = scope;
      while (root.parent) root = root.parent;
      return printsHistoryVariable(root.value, history)
        ? writeVariable(text, scope, run)
        : insertMessages(text, run, history);
    };
  },

  media({ hash }, context) {
    const read = compileFields(hash, context, 'url');
    return (text, scope, run) => {
      const fields = read(scope, run);
      return (fields.url ?? null) === null ? text : addMedia(text, run, mediaPart(fields));
    };
  },

  // Dotprompt leaves a marker here for a framework to fill. Cuecard has nothing to put in it.
  section: () => (text) => text,

  json({ args: [value], hash }, context) {
    const read = compileReader(value, context);
    const readIndent = compileReader(hash[0]?.[1], context);
    return (text, scope, run) =>
      text + printJson(whole(read(scope, run), run), nameOf(value), Number(whole(readIndent(scope, run), run)));
  },
};

/** Prompts written for other tools use `history` as an ordinary variable, whose value must not vanish. */
export function printsHistoryVariable(values: unknown, history: readonly Message[]): boolean {
  const value = own(values, 'history');
  return typeof value === 'string' || (history.length === 0 && isPresent(value));
}

function answering({ role }: Speaker, { id, name }: Values): Speaker {
  return { role, toolCallId: printValue(id, 'id'), ...(typeof name === 'string' && { toolName: name }) };
}

/** As in Dotprompt, what follows inserted messages is the assistant's until the next role tag. */
function insertMessages(text: string, run: Run, messages: readonly Message[]): string {
  spend(run, messages.length);
  if (!run.draft) return text + transcript(messages);
  endMessage(text, run, run.draft);
  for (const message of messages) run.draft.messages.push(message);
  run.draft.speaker = { role: 'assistant' };
  return '';
}

/** Without `type`, the media type decides, then the URL's extension; an unknown kind is taken for an image. */
function mediaPart(fields: Values): MediaPart {
  const { url, prefix, type, contentType, filename, detail } = fields;
  if (url instanceof MediaValue) return url.toJSON();
  if (typeof url !== 'string' && !(url instanceof URL)) {
    throw new InputError(`The url of {{media}} must be text, but is ${kindOf(url)}.`);
  }
  const href = printValue(prefix, 'prefix') + url;
  const mediaType = typeof contentType === 'string' && contentType ? contentType : /^data:([^;,]+)/.exec(href)?.[1];
  const isFile = mediaType ? !mediaType.startsWith('image/') : /\.(pdf|txt|csv|mp3|wav|mp4)(\?|#|$)/i.test(href);
  return {
    type: type === 'file' || type === 'image' ? type : isFile ? 'file' : 'image',
    url: href,
    ...(mediaType && { mediaType }),
    ...(typeof filename === 'string' && { filename }),
    ...((detail === 'low' || detail === 'high' || detail === 'auto') && { detail }),
  };
}
