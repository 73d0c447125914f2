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

export function valueProblem(value: ValueText): string | undefined {
  try {
    fromValueText(value);
    return undefined;
  } catch (error) {
    return `This is not valid JSON. ${(error as Error).message}`;
  }
}
