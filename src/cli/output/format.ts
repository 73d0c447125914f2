import type { UsedPrompt } from '../../agent/index.js';
import { asText } from '../../data/index.js';
import type { Binding } from '../../prompt/index.js';

/** What stands in a table for a figure that is not known. */
export const UNKNOWN = '-';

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

export function bindingOf({ agentId, agentType, domain, framework }: Binding = {}): string {
  const parts = Object.entries({ agent: agentId, type: agentType, domain, framework });
  return pairs(Object.fromEntries(parts.filter(([, value]) => value)));
}
