import { InvalidArgumentError } from '@commander-js/extra-typings';

// Parsers for the values of options. A value that they reject is a usage error.

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text) || Number(text) < 1) throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(text);
}

export function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a number from 0 to 65535.');
  return Number(text);
}

/** `3` or `v3`. */
export function version(text: string): number {
  if (!/^v?\d{1,9}$/i.test(text)) throw new InvalidArgumentError('Give a version such as 3 or v3.');
  return Number(text.replace(/^v/i, ''));
}

export function versionOrLatest(text: string): number | 'latest' {
  return text === 'latest' ? text : version(text);
}

/** `0.25` or `25%`. */
export function fraction(text: string): number {
  const value = /^(\d+\.?\d*|\.\d+)%?$/.test(text) ? Number(text.replace('%', 'e-2')) : Number.NaN;
  if (!(value <= 1)) throw new InvalidArgumentError('Give a number from 0 to 1, or a percentage such as 25%.');
  return value;
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5, w: 6048e5 };
const DURATION = /^(\d{1,6}(?:\.\d+)?)(ms|s|m|h|d|w)$/;

/** `90s`, `15m`, `12h`, `30d` or `2w`, in milliseconds. */
export function milliseconds(text: string): number {
  if (text === '0') return 0;
  const [, amount, unit = ''] = DURATION.exec(text) ?? [];
  if (!amount) throw new InvalidArgumentError('Give a duration with its unit, such as 90s, 15m, 12h, 30d or 2w.');
  return Math.round(Number(amount) * (UNIT_MS[unit] ?? 0));
}

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

/** A duration ago, or an ISO 8601 date or time, which is in UTC unless it says otherwise. */
export function moment(text: string): number {
  if (DURATION.test(text)) return Math.max(0, Date.now() - milliseconds(text));
  const [, day = '', clock = '00:00', zone = 'Z'] = ISO_TIME.exec(text) ?? [];
  const at = Date.parse(`${day}T${clock}${zone.toUpperCase()}`);
  // Date.parse takes 31 February for 3 March.
  if (!day || Number.isNaN(at) || !new Date(day).toISOString().startsWith(day)) {
    throw new InvalidArgumentError('Give an age such as 24h or 7d, or a date such as 2027-01-31 or 2027-01-31T09:00Z.');
  }
  return at;
}

export type NameValue<Value = string> = [name: string, value: Value];

/** `name=value`, split at the first `=`. */
export function pair(text: string): NameValue {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Write it as name=value.');
  return [text.slice(0, at), text.slice(at + 1)];
}

/** For an option that may be given several times, or an argument that takes several values. */
export function each<Value>(read: (text: string) => Value): (text: string, earlier?: Value[]) => Value[] {
  return (text, earlier = []) => [...earlier, read(text)];
}

/** `metric=0.5`. */
export function score(text: string): NameValue<number> {
  const [metric, value] = pair(text);
  return [metric, fraction(value)];
}
