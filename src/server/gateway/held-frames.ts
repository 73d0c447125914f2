import type { Run } from '../../agent/index.js';
import { CuecardError } from '../../core/index.js';
import { isSameJson, type JsonObject, objectOf, parseJson } from '../../data/index.js';
import { gateFor, type JsonSchema } from '../../gate/index.js';
import type { ReadFrame } from '../../model/index.js';
import { followJson, restAfter } from './json-prefix.js';
import { type Exchange, splitAtText } from './served-api.js';

const SENT_TOO_EARLY =
  'The text that was streamed does not fit the schema as it stands. With `x-cuecard-stream: checked`, a reply is repaired before any of it is sent.';

type CheckedReply = Pick<Run<unknown>, 'text' | 'json' | 'repairs' | 'toolCalls'>;

/** The text that the client is to get: the model's own, if that is valid as it stands. */
function outputOf({ text, json, repairs, toolCalls }: CheckedReply, schema: JsonSchema): string {
  if (toolCalls.length === 0) {
    return repairs.length === 0 && isSameJson(parseJson(text), json) ? text : JSON.stringify(json);
  }
  // Text beside a tool call has not been through the gate, and a client would parse it as the output.
  const verdict = gateFor(schema).check(text);
  return verdict.ok && verdict.repairs.length === 0 ? text : '';
}

/** Sets the exchange's `output`, and gives the reason if the text that has gone out is not the start of it. */
export function settleOutput(exchange: Exchange, reply: CheckedReply): string | undefined {
  if (!exchange.schema) return undefined;
  exchange.output = outputOf(reply, exchange.schema);
  return restAfter(exchange.sent ?? '', exchange.output) === undefined ? SENT_TOO_EARLY : undefined;
}

/**
 * The frames of one attempt under a schema. Text cannot be taken back, so it goes out only while it is plain JSON.
 * From where it strays it waits for the gate, as do the frames that would tell a client that the reply is complete.
 */
export class HeldFrames {
  readonly #exchange: Exchange;
  readonly #isPlain = followJson();
  #frames: JsonObject[] = [];
  #waits = false;
  #text = '';
  /** The last frame that went out. It carried text, so the rest of the text goes in one like it. */
  #carrier: JsonObject | undefined;

  constructor(exchange: Exchange) {
    this.#exchange = exchange;
  }

  /** Takes the frames that have arrived, and gives those that may go out now. */
  pass(arrived: readonly ReadFrame[]): JsonObject[] {
    let ready = 0;
    for (const { frame, text } of arrived) {
      this.#frames.push(frame);
      // Commentary is taken out, which changes the number of every item after it.
      this.#waits ||= this.#exchange.api.concludes(frame) || objectOf(frame.item).phase === 'commentary';
      if (!text) continue;
      this.#text += text;
      if (!this.#isPlain(text) || this.#waits || this.#exchange.holdsAll) continue;
      this.#carrier = frame;
      this.#exchange.sent = this.#text;
      ready = this.#frames.length;
    }
    return this.#frames.splice(0, ready);
  }

  /** The frames that end the stream, once the gate has passed the reply as it was, or as `amended`. */
  finish(amended?: { reply: JsonObject; text: string }): JsonObject[] {
    const { api, sent = '' } = this.#exchange;
    if (!amended) return this.#frames;
    if (!this.#carrier) return api.toFrames(amended.reply);
    const rest = restAfter(sent, amended.text);
    // Only after a refusal, since any other such run has failed by `settleOutput`.
    if (rest === undefined) throw new CuecardError(SENT_TOO_EARLY, { code: 'invalid_output', fault: 'model' });
    const { after } = splitAtText(api, api.amend(amended.reply, { text: sent + rest }));
    const carrier = rest && api.withText({ ...this.#carrier, sequence_number: undefined }, rest);
    return carrier ? [carrier, ...after] : after;
  }
}
