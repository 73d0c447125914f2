import { InputError, type MediaPart, type Message, type Role } from '../core/index.js';
import { own } from '../data/index.js';
import { type Context, compileHash, compileReader, compileValue, isPresent, nameOf, whole } from './compile-reader.js';
import { toMessages, transcript } from './messages.js';
import { ROLES } from './parse-tag.js';
import { addMedia, endMessage, type Run, type Speaker, spend, type Writer } from './run.js';
import type { Scope } from './scope.js';
import type { Hash, HelperNode } from './syntax.js';
import { kindOf, MediaValue, printJson, printValue, type Values } from './values.js';

/** A helper's arguments, all of which go into the prompt. */
function compileFields(hash: Hash, context: Context, needed?: string): (scope: Scope, run: Run) => Values {
  const read = compileHash(hash, context, needed);
  return (scope, run) => {
    const fields = read(scope, run);
    for (const value of Object.values(fields)) whole(value, run);
    return fields;
  };
}

/** Dotprompt's helpers, most of which shape messages instead of printing text. */
export const HELPERS: Record<HelperNode['name'], (node: HelperNode, context: Context) => Writer> = {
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
