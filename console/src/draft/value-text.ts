import { asText } from '../wording/index.js';

/** A value while it is being typed: plain text, or JSON that need not be valid yet. */
export interface ValueText {
  text: string;
  json: boolean;
}

export function toValueText(value: unknown): ValueText {
  return { text: asText(value), json: typeof value !== 'string' };
}

/** Throws a SyntaxError for JSON that is not valid. */
export function fromValueText({ text, json }: ValueText): unknown {
  return json ? JSON.parse(text) : text;
}

/** Undefined for JSON that is not valid. */
export function readValueText(value: ValueText): unknown {
  return valueProblem(value) ? undefined : fromValueText(value);
}

export function valueProblem(value: ValueText): string | undefined {
  if (value.json && !value.text.trim()) return 'This needs a value.';
  try {
    fromValueText(value);
  } catch (error) {
    return `This is not valid JSON. ${(error as Error).message}`;
  }
  const rounded = value.json ? value.text.match(STRING_OR_NUMBER)?.find(isRounded) : undefined;
  return rounded && `${rounded} is too large to keep exactly as a number. Write it as text, in quotes.`;
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi;

/** Whether this is a whole number that would be saved with other digits, or any number too large to save. */
export function isRounded(text: string): boolean {
  const number = Number(text);
  if (Math.abs(number) === Infinity) return true;
  return /^-?\d+$/.test(text) && !Number.isSafeInteger(number) && String(number) !== text;
}
