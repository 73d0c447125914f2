/** What JSON has outside its strings. A word that is spelt from these and is none of JSON's still fails the gate. */
const BARE = /[ \t\r\n:,\d.+\-Eaeflnrstu]/;

/**
 * Follows a text as it is written, and says for each piece whether all so far is one object or array in plain JSON.
 * It only decides what may be sent early: the gate judges the whole.
 */
export function followJson(): (piece: string) => boolean {
  let state: 'before' | 'inside' | 'string' | 'escape' | 'after' | 'strayed' = 'before';
  let depth = 0;
  let last = '';

  function next(mark: string): typeof state {
    if (state === 'escape') return 'string';
    if (state === 'string') return mark === '"' ? 'inside' : mark === '\\' ? 'escape' : mark < ' ' ? 'strayed' : state;
    if (' \t\r\n'.includes(mark)) return state;
    const before = last;
    last = mark;
    if (state === 'after' || (before === '{' && mark !== '"' && mark !== '}')) return 'strayed';
    if (mark === '{' || mark === '[') depth++;
    else if (state === 'before') return 'strayed';
    else if (mark === '}' || mark === ']') return before === ',' ? 'strayed' : --depth === 0 ? 'after' : 'inside';
    else if (!BARE.test(mark)) return mark === '"' ? 'string' : 'strayed';
    return 'inside';
  }

  return (piece) => {
    for (let at = 0; at < piece.length && state !== 'strayed'; at++) state = next(piece.charAt(at));
    // A comma waits for what follows it, since the gate would drop one that ends a list.
    return state !== 'before' && state !== 'strayed' && last !== ',';
  };
}

/** What `json` adds to the `sent` start of it, whose spacing it may have lost. Undefined if it starts otherwise. */
export function restAfter(sent: string, json: string): string | undefined {
  if (json.startsWith(sent)) return json.slice(sent.length);
  let at = 0;
  let inString = false;
  for (let from = 0; from < sent.length; from++) {
    const mark = sent.charAt(from);
    if (!inString && ' \t\r\n'.includes(mark)) continue;
    if (mark !== json[at++]) return undefined;
    if (mark === '"') inString = !inString;
    else if (mark === '\\' && from + 1 < sent.length && sent[++from] !== json[at++]) return undefined;
  }
  return json.slice(at);
}
