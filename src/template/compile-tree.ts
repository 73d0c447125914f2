import { InputError, type MediaPart, type Message, type Role } from '../core/index.js';
import { isObject, own } from '../data/index.js';
import { limitError, TEMPLATE_LIMITS } from './errors.js';
import { isCondition } from './inspect.js';
import {
  type CompileContext,
  compileHash,
  compileReader,
  compileValue,
  expressionName,
  isPresent,
  loopKey,
  markCompared,
  markPrinted,
  type ValueReader,
} from './lookup.js';
import { toMessages, transcript } from './messages.js';
import { ROLES } from './parse-tag.js';
import {
  addPart,
  countSteps,
  endMessage,
  type Loop,
  type MessageHeader,
  openScope,
  type RenderState,
  type Writer,
} from './render-state.js';
import type { BlockNode, Hash, HelperNode, PartialNode, TemplateNode } from './syntax.js';
import { describeType, MediaValue, printJson, printValue, type Values } from './values.js';

/** A tag, with the text that comes before it. */
interface TagStep {
  before: string;
  /** Set for a plain `{{name}}`. Most find text in the current item, and then need no call to `write`. */
  name: string | undefined;
  write: Writer;
}

/** Compiles nodes once into closures. */
export function compileTree(nodes: readonly TemplateNode[], context: CompileContext): Writer {
  const steps: TagStep[] = [];
  let rest = '';
  for (const node of nodes) {
    if (node.type === 'text') rest += node.text;
    else {
      steps.push({ before: rest, name: plainName(node, context), write: compileTag(node, context) });
      rest = '';
    }
  }
  return (start, scope, state) => {
    countSteps(state, steps.length + 1);
    let text = start;
    const item = scope.names || state.trace ? undefined : scope.value;
    for (const { before, name, write } of steps) {
      const value = name === undefined ? undefined : own(item, name);
      text = typeof value === 'string' ? text + before + value : write(text + before, scope, state);
      if (text.length > state.charactersLeft) break;
    }
    text += rest;
    if (text.length > state.charactersLeft) throw limitError('output');
    return text;
  };
}

function plainName(node: TemplateNode, { params }: CompileContext): string | undefined {
  if (node.type !== 'value' || params.length > 0) return undefined;
  const { keys, from, up } = node.path;
  return keys.length === 1 && !from && !up ? keys[0] : undefined;
}

function compileTag(node: Exclude<TemplateNode, { type: 'text' }>, context: CompileContext): Writer {
  if (node.type === 'value') return compileValue(node.path, context);
  if (node.type === 'block') return compileBlock(node, context);
  return node.type === 'partial' ? compilePartial(node, context) : HELPERS[node.name](node, context);
}

function compileBlock(node: BlockNode, context: CompileContext): Writer {
  const inner = { ...context, depth: context.depth + 1 };
  const body = compileTree(node.body, { ...inner, params: [...context.params, ...node.params] });
  const otherwise = compileTree(node.otherwise ?? [], inner);
  const read = compileReader(node.args[0], context, isCondition(node));
  const { kind, params } = node;

  if (kind === 'ifEquals' || kind === 'unlessEquals') {
    const readOther = compileReader(node.args[1], context, true);
    const [same, different] = kind === 'ifEquals' ? [body, otherwise] : [otherwise, body];
    return (text, scope, state) => {
      const isSame = markCompared(read(scope, state), state) === markCompared(readOther(scope, state), state);
      return (isSame ? same : different)(text, scope, state);
    };
  }
  if (kind === 'if' || kind === 'unless' || kind === 'inverted') {
    const [yes, no] = kind === 'if' ? [body, otherwise] : [otherwise, body];
    return (text, scope, state) => (isPresent(read(scope, state)) ? yes : no)(text, scope, state);
  }

  const bind = (value: unknown, key?: unknown): Values =>
    Object.fromEntries(params.map((name, index) => [name, index === 0 ? value : key]));
  return (start, scope, state) => {
    const value = read(scope, state);
    if (!isPresent(value)) return otherwise(start, scope, state);
    if (kind === 'with' || (kind === 'section' && !Array.isArray(value) && !(value instanceof Set))) {
      const isFlag = value === true && kind === 'section';
      return body(start, isFlag ? scope : openScope(scope, value, params.length > 0 ? bind(value) : undefined), state);
    }
    const { items, keys } = entriesOf(value, node);
    state.trace?.looped.add(value);
    if (items.length === 0) return otherwise(start, scope, state);
    const loop: Loop = { index: 0, length: items.length, keys };
    const turn = openScope(scope, undefined, undefined, loop);
    let text = start;
    for (; loop.index < loop.length; loop.index++) {
      turn.value = items[loop.index];
      if (params.length > 0) turn.names = bind(turn.value, loopKey(loop));
      text = body(text, turn, state);
    }
    return text;
  };
}

function entriesOf(value: unknown, node: BlockNode): { items: readonly unknown[]; keys?: readonly unknown[] } {
  if (Array.isArray(value)) return { items: value };
  if (value instanceof Set) return { items: [...value] };
  if (value instanceof Map) return { items: [...value.values()], keys: [...value.keys()] };
  if (isObject(value) && !(value instanceof Promise)) return { items: Object.values(value), keys: Object.keys(value) };
  throw new InputError(
    `#each needs a list or a plain object, but "${expressionName(node.args[0])}" is ${describeType(value)}.`,
    { code: 'invalid_variables' },
  );
}

function compilePartial({ name, context: item, hash, indent }: PartialNode, context: CompileContext): Writer {
  const readItem: ValueReader = item ? compileReader(item, context) : (scope) => scope.value;
  const readNames = compileHash(hash, context);
  const depth = context.depth + 1;
  let write: Writer | undefined;
  return (start, scope, state) => {
    state.depth += depth;
    if (state.depth > TEMPLATE_LIMITS.nesting) throw limitError('nesting');
    countSteps(state, hash.length);
    write ??= context.partial(name, indent);
    const inner = item || hash.length > 0 ? openScope(scope, readItem(scope, state), readNames(scope, state)) : scope;
    const text = write(start, inner, state);
    state.depth -= depth;
    return text;
  };
}

/** A helper's arguments, all of which go into the prompt. */
function compileFields(hash: Hash, context: CompileContext, needed?: string): ValueReader<Values> {
  const read = compileHash(hash, context, needed);
  return (scope, state) => {
    const fields = read(scope, state);
    for (const value of Object.values(fields)) markPrinted(value, state);
    return fields;
  };
}

/** Dotprompt's helpers, most of which shape messages instead of printing text. */
const HELPERS: Record<HelperNode['name'], (node: HelperNode, context: CompileContext) => Writer> = {
  role({ args: [name], hash }, context) {
    const header: MessageHeader = { role: ROLES.get(expressionName(name)) as Role };
    const readCall = hash.length > 0 ? compileFields(hash, context) : undefined;
    return (text, scope, state) => {
      if (!state.messages) return text;
      endMessage(text, state);
      state.header = readCall ? toolResultHeader(header, readCall(scope, state)) : header;
      return '';
    };
  },

  history({ args: [list] }, context) {
    if (list) {
      const read = compileReader(list, context);
      return (text, scope, state) => {
        const value = read(scope, state) ?? [];
        const messages = toMessages(value, expressionName(list));
        state.trace?.kept.set(value, messages);
        return insertMessages(text, state, messages);
      };
    }
    const writeVariable = compileValue({ type: 'path', keys: ['history'] }, context, true);
    return (text, scope, state) => {
      const { history } = state;
      let root = scope;
      while (root.parent) root = root.parent;
      return printsHistoryVariable(root.value, history)
        ? writeVariable(text, scope, state)
        : insertMessages(text, state, history);
    };
  },

  media({ hash }, context) {
    const read = compileFields(hash, context, 'url');
    return (text, scope, state) => {
      const fields = read(scope, state);
      return (fields.url ?? null) === null ? text : addPart(text, state, mediaPart(fields));
    };
  },

  // Dotprompt leaves a marker here for a framework to fill. Cuecard has nothing to put in it.
  section: () => (text) => text,

  json({ args: [value], hash }, context) {
    const read = compileReader(value, context);
    const readIndent = compileReader(hash[0]?.[1], context);
    return (text, scope, state) => {
      const printed = markPrinted(read(scope, state), state);
      const indent = markPrinted(readIndent(scope, state), state);
      return text + printJson(printed, expressionName(value), Number(indent));
    };
  },
};

/** Prompts written for other tools use `history` as an ordinary variable, whose value must not vanish. */
export function printsHistoryVariable(values: unknown, history: readonly Message[]): boolean {
  const value = own(values, 'history');
  return typeof value === 'string' || (history.length === 0 && isPresent(value));
}

function toolResultHeader({ role }: MessageHeader, { id, name }: Values): MessageHeader {
  return { role, toolCallId: printValue(id, 'id'), ...(typeof name === 'string' && { toolName: name }) };
}

/** As in Dotprompt, what follows inserted messages is the assistant's until the next role tag. */
function insertMessages(text: string, state: RenderState, messages: readonly Message[]): string {
  countSteps(state, messages.length);
  if (!state.messages) return text + transcript(messages);
  endMessage(text, state);
  for (const message of messages) state.messages.push(message);
  state.header = { role: 'assistant' };
  return '';
}

/** Without `type`, the media type decides, then the URL's extension; an unknown kind is taken for an image. */
function mediaPart(fields: Values): MediaPart {
  const { url, prefix, type, contentType, filename, detail } = fields;
  if (url instanceof MediaValue) return url.toJSON();
  if (typeof url !== 'string' && !(url instanceof URL)) {
    throw new InputError(`The url of {{media}} must be text, but is ${describeType(url)}.`);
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
