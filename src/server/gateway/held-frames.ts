import { CuecardError } from '../../core/index.js';
import type { JsonObject } from '../../data/index.js';
import type { Exchange } from './exchange.js';
import { followJson, restAfter } from './json-prefix.js';
import { splitAtText } from './protocol.js';

/**
 * The frames of one attempt under a schema. Text cannot be taken back, so it goes out only while it is plain JSON.
 * From where it strays it waits for the gate, as do the frames that would tell a client that the reply is complete.
 */
export class HeldFrames {
  readonly #exchange: Exchange;
  readonly #isPlain = followJson();
  #frames: JsonObject[] = [];
  #concluded = false;
  #text = '';
  /** The last frame that went out. It carried text, so the rest of the text goes in one like it. */
  #carrier: JsonObject | undefined;
  #sent = '';

  constructor(exchange: Exchange) {
    this.#exchange = exchange;
  }

  /** Once text has gone out, the model cannot be asked again. */
  get isCommitted(): boolean {
    return this.#carrier !== undefined;
  }

  hold(frame: JsonObject): void {
    this.#frames.push(frame);
    this.#concluded ||= this.#exchange.protocol.concludes(frame);
  }

  /** Takes the text of the last frame, and gives the frames that may go out now. */
  release(text: string): JsonObject[] {
    this.#text += text;
    if (!this.#isPlain(text) || this.#concluded || this.#exchange.holdsAll) return [];
    this.#carrier = this.#frames.at(-1);
    this.#sent = this.#text;
    return this.#frames.splice(0);
  }

  /** The frames that end the stream, once the gate has passed the reply as it was, or as `amended`. */
  finish(amended?: { reply: JsonObject; text: string }): JsonObject[] {
    const { protocol } = this.#exchange;
    if (!amended) return this.#frames;
    if (!this.#carrier) return protocol.toFrames(amended.reply);
    const rest = restAfter(this.#sent, amended.text);
    if (rest === undefined) {
      const message =
        'The text that was streamed does not fit the schema as it stands. With `x-cuecard-stream: checked`, a reply is repaired before any of it is sent.';
      throw new CuecardError(message, { code: 'invalid_output', fault: 'model' });
    }
    const { after } = splitAtText(protocol, protocol.amend(amended.reply, { text: this.#sent + rest }));
    const carrier = rest && protocol.withText({ ...this.#carrier, sequence_number: undefined }, rest);
    return carrier ? [carrier, ...after] : after;
  }
}
