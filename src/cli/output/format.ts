import type { UsedPrompt } from '../../agent/index.js';
import type { Message, Part, ToolCall } from '../../core/index.js';
import { asText, count } from '../../data/index.js';
import type { Repair } from '../../gate/index.js';
import type { Binding } from '../../prompt/index.js';
import type { LabelChange, SafetyReport } from '../../store/index.js';
import { bold, cyan, dim, indent, join, lines, red, type Text } from './text.js';

/** What stands in a table for a figure that is not known. */
export const UNKNOWN = '-';
export const DRY_RUN = 'Dry run: nothing was changed.';

export function percent(fraction: number): string {
  return `${(fraction * 100).toFixed(1)}%`;
}

export function duration(milliseconds: number): string {
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(2)} s`;
}

export function dollars(amount: number): string {
  return `$${amount >= 0.1 || amount === 0 ? amount.toFixed(2) : amount.toPrecision(2)}`;
}

export function known(value: number | null | undefined, format: (value: number) => string): string {
  return value == null ? UNKNOWN : format(value);
}

/** In UTC, to the minute, and in a form that `--since` takes. */
export function time(at: number | string): string {
  const date = new Date(at);
  return Number.isNaN(date.getTime()) ? String(at) : `${date.toISOString().slice(0, 16).replace('T', ' ')}Z`;
}

/** The start of a value, for a table. */
export function excerpt(value: unknown, length = 48): string {
  const characters = Array.from(asText(value).slice(0, 2 * length + 2));
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : characters.join('');
}

/** Version 0 is what is not stored: the generic prompt, or an unsaved file. */
export function refOf({ name, version }: Pick<UsedPrompt, 'name' | 'version'>): string {
  return version === 0 ? name : `${name}@${version}`;
}

export function pairs(record: object): string {
  return Object.entries(record)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');
}

export function bindingOf({ agentId, agentType, tenant, domain, framework }: Binding = {}): string {
  const parts = Object.entries({ agent: agentId, type: agentType, tenant, domain, framework });
  return pairs(Object.fromEntries(parts.filter(([, value]) => value)));
}

/** A heading over indented text. The indent keeps the text from passing for another heading. */
export function section(title: Text, body: Text): Text {
  return lines(bold(title), indent(body));
}

export function describeMessages(messages: readonly Message[]): Text {
  return join(
    messages.map((message) => section(cyan(message.role), describeContent(message))),
    '\n\n',
  );
}

function describeContent(message: Message): Text {
  const { content } = message;
  const calls = message.role === 'assistant' ? (message.toolCalls ?? []) : [];
  const parts =
    typeof content === 'string' ? [content.replace(/^(\r?\n)+/, '').trimEnd() || undefined] : content.map(describePart);
  return lines(...parts, ...calls.map(describeToolCall));
}

function describePart(part: Part): Text {
  return part.type === 'text' ? part.text : dim(`[${part.type}: ${excerpt(part.filename ?? part.url, 80)}]`);
}

export function describeToolCall(call: ToolCall): Text {
  return `${call.name}(${call.arguments})`;
}

export function describeRepairs(repairs: readonly Repair[]): string {
  return [...new Set(repairs.map(({ kind }) => kind))].join(', ');
}

export function describeMove({ name, label, version, previous }: LabelChange): Text {
  if (version === null) return [bold(name), `: ${label} removed`, previous !== null && ` (was version ${previous})`];
  if (version === previous) return [bold(name), `: ${label} is on version ${version}`];
  return [bold(name), `: ${label} → version ${version}`, previous !== null && ` (was ${previous})`];
}

const SHOWN_CALLERS = 10;

/** The risks, the callers that have something to be said of them, and what was checked. */
export function describeSafety({ risks, findings, summary }: SafetyReport): Text {
  const notable = findings.filter(({ reasons }) => reasons.length > 0);
  return lines(
    ...risks.map((risk) => [red('unsafe: '), risk]),
    ...notable
      .slice(0, SHOWN_CALLERS)
      .map(({ caller, runs, reasons }) => indent(`${caller} (${count(runs, 'run')}): ${reasons.join(' ')}`)),
    notable.length > SHOWN_CALLERS && indent('--json shows more callers.'),
    dim(summary),
  );
}
