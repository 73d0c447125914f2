import { InputError, type MediaPart, type Message, type Part, type Role } from '../core/index.js';
import { isObject } from '../data/index.js';
import { limitError, MissingVariablesError, TEMPLATE_LIMITS } from './errors.js';
import type { Scope } from './scope.js';
import type { Trace } from './trace.js';

/** What partial functions and example selectors have answered, by who was asked. */
export type Answers = Map<object, unknown>;

/** The state of one render. */
export interface Run {
  missing: Set<string> | undefined;
  steps: number;
  depth: number;
  /** How many more characters may be written. */
  room: number;
  /** Absent when the result is one text. */
  draft: Draft | undefined;
  /** Present when the render is made to learn what it reads. */
  trace: Trace | undefined;
  answers: Answers | undefined;
}

/**
 * A compiled piece of template. It takes the text of the message so far and returns it extended. Only a tag can end
 * a message, by handing the text to the draft and returning nothing: values never pass through a parser.
 */
export type Writer = (text: string, scope: Scope, run: Run) => string;

/** Adds whole messages to a draft. */
export type Speak = (scope: Scope, run: Run, draft: Draft) => void;

/** The messages so far, and the one being written. */
export interface Draft {
  messages: Message[];
  speaker: Speaker;
  parts: Part[] | undefined;
  history: readonly Message[];
}

export interface Speaker {
  role: Role;
  toolCallId?: string;
  toolName?: string;
}

export function startDraft(history: readonly Message[]): Draft {
  return { messages: [], speaker: { role: 'user' }, parts: undefined, history };
}

export function startRun(draft?: Draft, answers?: Answers): Run {
  return { missing: undefined, steps: 0, depth: 0, room: TEMPLATE_LIMITS.output, draft, trace: undefined, answers };
}

export function noteMissing(run: Run, name: string): void {
  run.missing ??= new Set();
  run.missing.add(name);
}

/** Rendering goes on past a missing variable so that this can name them all. */
export function finishRun({ missing }: Run, values: unknown): void {
  if (missing) throw new MissingVariablesError([...missing], isObject(values) ? Object.keys(values) : []);
}

export function spend(run: Run, steps: number): void {
  run.steps += steps;
  if (run.steps > TEMPLATE_LIMITS.steps) throw limitError('steps');
}

export function addMedia(text: string, run: Run, part: MediaPart): string {
  const { draft } = run;
  if (draft?.speaker.role !== 'user') {
    const place = draft ? `a ${draft.speaker.role} message` : 'plain text';
    throw new InputError(`An image or file cannot go in ${place}. Put it in a user message, and render to messages.`);
  }
  run.room -= text.length;
  draft.parts ??= [];
  if (hasText(text)) draft.parts.push({ type: 'text', text });
  draft.parts.push(part);
  return '';
}

/** Ends the message being written, and unless told to `keep` it, drops it if it is only white space. */
export function endMessage(text: string, run: Run, draft: Draft, keep = false): void {
  const { speaker, parts, messages } = draft;
  run.room -= text.length;
  draft.parts = undefined;
  if (parts) messages.push({ role: 'user', content: hasText(text) ? [...parts, { type: 'text', text }] : parts });
  else if (speaker.role !== 'tool') {
    if (keep || hasText(text)) messages.push({ role: speaker.role, content: text });
  } else if (keep || speaker.toolCallId || hasText(text)) {
    // A call needs its result even when the result is empty.
    messages.push({ toolCallId: '', ...speaker, role: 'tool', content: text });
  }
}

function hasText(text: string): boolean {
  return text.trim() !== '';
}
