const UNKNOWN = '–';

type Figure = number | null | undefined;

function formatter(options: Intl.NumberFormatOptions): (value: Figure) => string {
  const format = new Intl.NumberFormat('en-US', options);
  return (value) => (value == null ? UNKNOWN : format.format(value).replace('-', '−'));
}

export const whole = formatter({ maximumFractionDigits: 0 });
export const decimal = formatter({ maximumFractionDigits: 2 });
export const percent = formatter({ style: 'percent', maximumFractionDigits: 1 });
export const dollars = formatter({ style: 'currency', currency: 'USD', maximumSignificantDigits: 3 });
export const signed = formatter({ signDisplay: 'exceptZero', maximumFractionDigits: 1 });
export const signedFine = formatter({ signDisplay: 'exceptZero', maximumFractionDigits: 2 });

export function duration(ms: Figure): string {
  if (ms == null) return UNKNOWN;
  return ms < 1000 ? `${whole(ms)} ms` : `${decimal(ms / 1000)} s`;
}

export function count(n: number, noun: string): string {
  return `${whole(n)} ${noun}${n === 1 ? '' : 's'}`;
}

/** Text as it is, and any other value as indented JSON. */
export function asText(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '');
}

export function excerpt(value: unknown): string {
  return (typeof value === 'string' ? value : (JSON.stringify(value) ?? '')).slice(0, 200);
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
