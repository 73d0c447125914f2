const MASK = '[redacted]';

/** OpenAI's and Anthropic's keys (also when partly starred out), Google's, and bearer tokens. */
const KEY_SHAPES = /\bsk-[\w*-]{6,}|\bAIza[\w-]{20,}|(?<=\bBearer )[\w.~+/=-]{16,}/g;

/** Shorter keys are placeholders, as local servers take; masking them would garble ordinary words. */
const MIN_KEY_LENGTH = 4;

/** Masks the given keys, and anything else shaped like a key. */
export function redactKeys(text: string, keys: readonly (string | undefined)[] = []): string {
  let masked = text;
  for (const key of keys) {
    if (key && key.length >= MIN_KEY_LENGTH)
      masked = masked.replaceAll(key, MASK).replaceAll(encodeURIComponent(key), MASK);
  }
  return masked.replace(KEY_SHAPES, MASK);
}
