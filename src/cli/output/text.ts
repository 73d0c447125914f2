/**
 * What a command prints. Every string in it is data: control characters are made visible when it is painted, so a
 * stored prompt or a model's reply can never command the terminal. Only `Styled` makes an escape sequence.
 */
export type Text = string | number | Styled | readonly Text[] | false | null | undefined;

interface Styled {
  codes: readonly [on: number, off: number];
  text: Text;
}

type Style = (...text: Text[]) => Text;

function style(on: number, off: number): Style {
  return (...text) => ({ codes: [on, off], text });
}

export const bold = style(1, 22);
export const dim = style(2, 22);
export const red = style(31, 39);
export const green = style(32, 39);
export const yellow = style(33, 39);
export const cyan = style(36, 39);

/** Controls other than tab and line ends, and the marks that reorder the text around them. */
const UNSAFE = /\r(?!\n)|[^\P{Cc}\t\n\r]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Writes unsafe characters as JSON would. */
export function visible(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** JSON that parses to the same value, and that is safe to show. */
export function safeJson(data: unknown, indent?: number): string {
  return visible(JSON.stringify(data ?? null, null, indent));
}

export function paint(text: Text, colour = false): string {
  if (text == null || text === false) return '';
  if (typeof text !== 'object') return visible(String(text));
  if (!('codes' in text)) return text.map((part) => paint(part, colour)).join('');
  const inner = paint(text.text, colour);
  return colour && inner ? `\x1b[${text.codes[0]}m${inner}\x1b[${text.codes[1]}m` : inner;
}

/** Applies `change` to each string, and keeps the styles. */
export function mapText(text: Text, change: (part: string) => string): Text {
  if (typeof text === 'string') return change(text);
  if (!text || typeof text !== 'object') return text;
  return 'codes' in text ? { ...text, text: mapText(text.text, change) } : text.map((part) => mapText(part, change));
}

/** Leaves out the parts that are `false`, null or undefined. */
export function join(parts: readonly Text[], separator: string): Text {
  const present = parts.filter((part) => part != null && part !== false);
  return present.map((part, index) => (index === 0 ? part : [separator, part]));
}

export function lines(...parts: Text[]): Text {
  return join(parts, '\n');
}

export function paragraphs(...parts: Text[]): Text {
  return join(parts, '\n\n');
}

export function indent(text: Text, margin = '  '): Text {
  return [margin, hang(text, margin)];
}

/** Indents every line but the first. */
export function hang(text: Text, margin: string): Text {
  return mapText(text, (part) => part.replaceAll('\n', `\n${margin}`));
}
