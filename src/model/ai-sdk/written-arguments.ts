// Anthropic and Gemini send a tool's arguments as an object, which their packages parse and write out again. That
// would round long numbers and hide repeated keys before the gate saw them, so the text crosses the package as a string.
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { objectOf, parseJson, stringOf } from '../../data/index.js';
import { endOfBrackets } from '../../gate/internal.js';

const WRITTEN = 'cuecard:written';
/** Inside a string these quotes would be escaped, so each match is a key. Anthropic streams into an empty `input`. */
const ARGUMENTS = /[{,]\s*"(?:input|args)"\s*:\s*(?=\{\s*")/g;

/** A `fetch` whose replies hold `{"cuecard:written": "their text"}` in place of each call's arguments. */
export function keepingArguments(send: typeof fetch): typeof fetch {
  return async (url, init) => {
    const response = await send(url, init);
    if (!response.body || !String(init?.body).includes('"tools":')) return response;
    if (!response.headers.get('content-type')?.includes('event-stream')) {
      return new Response(sealArguments(await response.text()), response);
    }
    const encoder = new TextEncoder();
    const sealing = new TransformStream<{ data: string }, Uint8Array>({
      transform: ({ data }, events) =>
        events.enqueue(encoder.encode(`${sealArguments(data).replace(/(?<=^|\n)/g, 'data: ')}\n\n`)),
    });
    const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
    return new Response(events.pipeThrough(sealing), response);
  };
}

function sealArguments(json: string): string {
  let sealed = '';
  let at = 0;
  for (ARGUMENTS.lastIndex = 0; ARGUMENTS.test(json); ARGUMENTS.lastIndex = at) {
    const start = ARGUMENTS.lastIndex;
    const end = endOfBrackets(json, start);
    if (end === undefined) break;
    sealed += json.slice(at, start) + JSON.stringify({ [WRITTEN]: json.slice(start, end) });
    at = end;
  }
  return sealed + json.slice(at);
}

/** The arguments as the model wrote them, if `text` carries them. */
export function writtenIn(text: string): string | undefined {
  return text.startsWith(`{"${WRITTEN}":`) ? stringOf(objectOf(parseJson(text))[WRITTEN]) : undefined;
}

/**
 * Whether JSON that a package has rewritten holds a whole number that it may have rounded. It is all that can be told
 * of a model that makes its own requests. From 1e21 on, a number of few digits is taken to be a magnitude, not an id.
 */
export function mayBeRounded(json: string): boolean {
  const pending = [parseJson(json)];
  for (const value of pending) {
    if (typeof value === 'object' && value !== null) for (const member of Object.values(value)) pending.push(member);
    if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) continue;
    if (Math.abs(value) < 1e21 || Number(value.toPrecision(15)) !== value) return true;
  }
  return false;
}
