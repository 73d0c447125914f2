// A run under `redact`. What only repeats or quotes its content is derived from the redacted content, or left out.
import { type Message, type ToolCall, textOf } from '../core/index.js';
import { asText, defined, own, parseJson } from '../data/index.js';
import type { PromptContent } from '../prompt/index.js';
import type { RowRedaction } from './redaction.js';
import type { Attempt, RunContent, RunRecord, RunSetup, Span } from './schemas.js';

/** A reply may be cut off, escaped or of the wrong shape, so neither a pattern nor a path is sure to match in it. */
const REPLY_LEFT_OUT = '[left out by redact]';
/** The errors, besides a provider's, whose messages hold names but never values. */
const QUOTES_NO_VALUE = /_not_found$|^(missing_variables|no_model|tool_not_supplied|aborted|caller_timeout)$/;
/** What an eval's judge gets, and the paths that it had in the run that is judged. */
const SHOWN_TO_JUDGE = Object.entries({ input: 'input', variables: 'variables', output: 'output', expected: 'output' });

export function redactRun(record: RunRecord, row: RowRedaction): RunRecord {
  const { setup, attempts, ungrounded, ...given } = record.content ?? { variables: {} };
  offerAtEarlierPaths(record, row);
  const hidden = row.hide<RunContent>(
    defined({
      ...given,
      messages: given.messages?.map(plainMessage),
      history: given.history?.map(plainMessage),
      attempts: attempts?.map(({ toolCalls }) => defined({ text: '', toolCalls: toolCalls?.map(plainCall) })),
    }),
    '',
  );
  const hiddenSetup = setup && mapSetup(setup, (value, path) => row.hide(value, path));

  // An error may quote any part of a reply or of a hidden value, cut short where no hook would know it.
  const { error } = record;
  const quotesNothing =
    !row.changed && !attempts && (error?.fault === 'model' || QUOTES_NO_VALUE.test(error?.code ?? ''));
  const message = error && quotesNothing ? row.hide(error.message, 'error') : undefined;

  const content = { ...row.mask(hidden, '') };
  const { output } = content;
  if (attempts) {
    const accepted = output === undefined ? undefined : attempts.at(-1);
    content.attempts = attempts.map((attempt, at) => ({
      ...content.attempts?.[at],
      text: attempt === accepted ? asText(output) : attempt.text && REPLY_LEFT_OUT,
      ...(attempt.issues && { issues: attempt.issues.map(({ kind }) => ({ kind, path: '', message: kind })) }),
    }));
  }
  const spans = ungrounded?.filter((span) => isStillIn(output, span));
  if (spans?.length) content.ungrounded = spans;
  if (hiddenSetup) content.setup = mapSetup(hiddenSetup, (value, path) => row.mask(value, path));
  if (setup?.shadow) content.setup = { ...content.setup, shadow: redactShadow(setup.shadow, row) };
  return {
    ...record,
    content: record.content && content,
    repairs: record.repairs.map((repair) => ({ ...repair, path: pointerInto(output, repair.path, row) })),
    error: error && { ...error, message: message ?? error.code },
  };
}

/**
 * A conversation repeats earlier inputs and outputs, and an eval's judge is shown another run's. The hook sees them at
 * the paths that they had then, so that what it hid there is masked here.
 */
function offerAtEarlierPaths({ content, source }: RunRecord, row: RowRedaction): void {
  const offer = (value: unknown, path: string): void => {
    row.hide(value, path);
    if (typeof value !== 'string') return;
    // The JSON may stand in a fence.
    for (const [open, close] of ['{}', '[]']) {
      row.hide(parseJson(value.slice(value.indexOf(open as string), value.lastIndexOf(close as string) + 1)), path);
    }
  };
  for (const message of [...(content?.history ?? []), ...(content?.messages?.slice(0, -1) ?? [])]) {
    if (message.role === 'user') offer(textOf(message), 'input');
    if (message.role === 'assistant') offer(message.content, 'output');
    if (message.role === 'tool') offer(message.content, 'attempts.toolCalls.result');
  }
  if (source !== 'judge' && source !== 'eval') return;
  for (const [name, path] of SHOWN_TO_JUDGE) offer(own(content?.variables, name) ?? own(content?.input, name), path);
}

/** A shadow can repeat only a call of which nothing is hidden. */
function redactShadow(shadow: NonNullable<RunSetup['shadow']>, row: RowRedaction): RunSetup['shadow'] {
  const { stopSequences, providerOptions } = shadow.settings ?? {};
  row.hide({ stopSequences, providerOptions }, 'settings');
  return row.changed ? { skip: 'content_redacted' } : shadow;
}

/** Without the provider's state, which holds the model's reasoning in a form of its own. */
function plainMessage(message: Message): Message {
  if (message.role !== 'assistant') return message;
  return defined({ ...message, providerState: undefined, toolCalls: message.toolCalls?.map(plainCall) });
}

/** Writes the arguments without the escapes that a model may choose, and drops the paths of their repairs. */
function plainCall<Call extends ToolCall & Pick<NonNullable<Attempt['toolCalls']>[number], 'repairs'>>(
  call: Call,
): Call {
  const repairs = call.repairs?.map((repair) => ({ ...repair, path: '' }));
  return defined({ ...call, arguments: JSON.stringify(parseJson(call.arguments)) ?? call.arguments, repairs });
}

/** Runs share their setup, and a store prepares it once for as long as it stays the same object. */
function mapSetup(setup: RunSetup, rewrite: <T>(value: T, path: string) => T): RunSetup {
  const instructions = rewrite(setup.instructions, 'instructions');
  if (!setup.draft) return instructions === setup.instructions ? setup : { ...setup, instructions };
  const { template, examples, variables, description, metadata } = setup.draft;
  const defaults = Object.entries(variables ?? {}).map(([name, variable]) => [
    name,
    { ...variable, default: rewrite(variable.default, `variables.${name}`) },
  ]);
  const texts = rewrite({ template, examples, description, metadata }, 'draft');
  const draft: PromptContent = { ...setup.draft, ...texts, variables: variables && Object.fromEntries(defaults) };
  return { ...setup, instructions, draft };
}

function isStillIn(output: unknown, { path, text }: Span): boolean {
  const value = path === '' ? output : path.split('.').reduce(own, output);
  return asText(value).includes(text);
}

/** A repair's path is made of the output's keys, so it goes only as far as the redacted output has them. */
function pointerInto(output: unknown, pointer: string, row: RowRedaction): string {
  let value = output;
  let kept = '';
  for (const step of pointer.split('/').slice(1)) {
    const key = row.hide(step, 'output{}');
    value = own(value, key.replaceAll('~1', '/').replaceAll('~0', '~'));
    if (value === undefined) break;
    kept += `/${key}`;
  }
  return kept;
}
