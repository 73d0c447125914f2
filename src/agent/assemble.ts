import type { Seeker } from '../catalog/index.js';
import { InputError, type Message, messageOf } from '../core/index.js';
import { own } from '../data/index.js';
import { toMessages } from '../template/index.js';
import { isPromptValue } from '../template/internal.js';
import type { Context } from './agent.js';
import type { Frame } from './frame.js';
import type { Origins, RunInput } from './run.js';

/** A call's input as messages, and the form that it came in. */
export interface Input {
  form: 'none' | 'text' | 'json' | 'messages';
  messages: readonly Message[];
}

const PLAIN_KINDS = ['Object', 'Number', 'Boolean', 'Date', 'URL'];

export function readInput(input: RunInput): Input {
  if (input == null || input === '') return { form: 'none', messages: [] };
  if (typeof input === 'string') return { form: 'text', messages: [{ role: 'user', content: input }] };
  if (Array.isArray(input) || isPromptValue(input)) return { form: 'messages', messages: toMessages(input) };
  try {
    // JSON would make `{}` of a map, a promise or a response, and the model would answer that.
    const kind = Object.prototype.toString.call(input).slice(8, -1);
    const content = PLAIN_KINDS.includes(kind) ? JSON.stringify(input) : undefined;
    if (content === undefined) throw new Error(`JSON cannot hold this ${kind}.`);
    return { form: 'json', messages: [{ role: 'user', content }] };
  } catch (cause) {
    throw new InputError(`The input must be text, messages or plain data: ${messageOf(cause)}`, { cause });
  }
}

/** The reference's variables, then the context, then the domain and framework, then the declared defaults. */
export function gatherVariables(
  { variables, prompt }: Frame,
  sent: { pinned?: Context | null; context?: Context; seeker: Seeker },
): Record<string, unknown> {
  const values: Record<string, unknown> = Object.create(null);
  const names = prompt.template.usesAll
    ? [...variables, ...Object.keys(sent.context ?? {}), ...Object.keys(sent.pinned ?? {})]
    : variables;
  for (const name of names) {
    let value = own(sent.pinned, name);
    if (value === undefined) value = own(sent.context, name);
    if (value === undefined && (name === 'domain' || name === 'framework')) value = sent.seeker[name];
    if (value === undefined) value = own(prompt.defaults, name);
    if (value !== undefined) values[name] = value;
  }
  prompt.check(values);
  return values;
}

export interface Assembly {
  messages: Message[];
  /** Where the examples begin, and where they end. Everything before their end is the stable prefix. */
  examplesAt: number;
  stable: number;
  origins: Origins;
}

/** One system message, the examples, the template's other messages and the history, then the input. */
export function assemble(
  frame: Frame,
  call: { values: Context; input: Input; history: readonly Message[]; examples: boolean },
): Assembly {
  const { template } = frame.prompt;
  const [inputSystem, conversation] = splitSystem(call.input.messages);
  const [historySystem, earlier] = splitSystem(call.history);

  // A template with a history tag takes the earlier turns of a conversation there. Its last question stays last.
  const question = template.hasHistory ? Math.max(0, conversation.findLastIndex(isUserTurn)) : 0;
  const history = question > 0 ? [...earlier, ...conversation.slice(0, question)] : earlier;
  const input = conversation.slice(question);

  // Without input the template asks the question, and then it is the template that knows where history goes.
  const placesHistory = template.hasHistory || input.length === 0;
  const [templateSystem, turns] = splitSystem(
    template.renderMessages(call.values, placesHistory ? history : undefined),
  );

  const opening = paragraphs([frame.instructions, templateSystem, historySystem]);
  const ownSystem = paragraphs([opening, frame.schemaText]);
  const system = inputSystem ? paragraphs([opening, inputSystem, frame.schemaText]) : ownSystem;
  const messages: Message[] = system ? [{ role: 'system', content: system }] : [];
  const examplesAt = messages.length;
  if (call.examples) append(messages, frame.examples);
  const stable = messages.length;
  append(messages, turns);
  if (!placesHistory) append(messages, history);
  append(messages, input);
  return { messages, examplesAt, stable, origins: { system: ownSystem, input: call.input.messages } };
}

/** The text of the leading system messages, and the messages after them. */
function splitSystem(messages: readonly Message[]): [string, readonly Message[]] {
  let text = '';
  let count = 0;
  for (const message of messages) {
    if (message.role !== 'system') break;
    text = paragraphs([text, message.content]);
    count += 1;
  }
  return [text, count === 0 ? messages : messages.slice(count)];
}

/** Concatenates, where `join` would copy every part. */
function paragraphs(parts: (string | undefined)[]): string {
  let text = '';
  for (const part of parts) if (part) text = text ? `${text}\n\n${part}` : part;
  return text;
}

function append(messages: Message[], more: readonly Message[]): void {
  for (const message of more) messages.push(message);
}

function isUserTurn({ role }: Message): boolean {
  return role === 'user';
}
