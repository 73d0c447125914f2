import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { isDeepStrictEqual } from 'node:util';
import { type Run, UnansweredError } from '../../agent/index.js';
import { CuecardError } from '../../core/index.js';
import { isObject, type JsonObject, objectOf, parseJson } from '../../data/index.js';
import type { Cuecard } from '../../engine/index.js';
import { toFailure } from './errors.js';
import { EventStream } from './event-stream.js';
import type { Exchange } from './exchange.js';
import type { GatewayCall } from './read-call.js';
import { sendFailure, sendJson } from './send.js';
import { withoutKey } from './upstream.js';

export interface Job {
  cuecard: Cuecard;
  call: GatewayCall;
  exchange: Exchange;
  outgoing: ServerResponse;
  signal: AbortSignal;
}

// Both answer the client whatever happens, and resolve with the error that they reported, if there was one.

export async function answer({ cuecard, call, exchange, outgoing }: Job): Promise<unknown> {
  try {
    const run = await cuecard.run(call.target, exchange.asked.messages, call.options).catch(unlessRelayed(exchange));
    if (run) exchange.runId = run.id;
    const reply = (run && amended(exchange, run)) ?? objectOf(exchange.reply);
    echoPrompt(exchange, reply);
    sendJson(outgoing, 200, headersOf(exchange), withoutKey(JSON.stringify(reply), exchange.providerKey));
    return undefined;
  } catch (error) {
    sendFailure(outgoing, toFailure(error, exchange.rejection), headersOf(exchange));
    return error;
  }
}

/** Frames cannot be taken back, so under a schema they wait for the gate. A live stream holds only its last ones. */
export async function streamAnswer({ cuecard, call, exchange, outgoing, signal }: Job): Promise<unknown> {
  const { protocol } = exchange;
  const encoder = protocol.encoder(exchange.body);
  const events = new EventStream(outgoing, signal, () => headersOf(exchange));
  const send = (frame: JsonObject): Promise<unknown> | undefined => {
    if (isObject(frame.response)) echoPrompt(exchange, frame.response);
    return events.send(withoutKey(encoder.frame(frame), exchange.providerKey));
  };
  let held: JsonObject[] = [];

  async function relay(): Promise<Run<unknown> | undefined> {
    for await (const event of cuecard.stream(call.target, exchange.asked.messages, call.options)) {
      if (event.type === 'start') exchange.runId = event.id;
      else if (event.type === 'reask') held = [];
      else if (event.type === 'done') return event.run;
      else if (event.type === 'raw') {
        const frame = objectOf(event.frame);
        if (exchange.gated && (!exchange.live || held.length > 0 || protocol.concludes(frame))) held.push(frame);
        else await send(frame);
      }
    }
    return undefined;
  }

  try {
    const run = await relay().catch(unlessRelayed(exchange));
    const reply = run && amended(exchange, run);
    if (reply && exchange.live) throw needsRepair();
    for (const frame of reply ? protocol.toFrames(reply) : held) await send(frame);
    events.end(encoder.end());
    return undefined;
  } catch (error) {
    const failure = toFailure(error, exchange.rejection);
    if (events.opened) events.end(withoutKey(encoder.fail(failure.error), exchange.providerKey));
    else sendFailure(outgoing, failure, headersOf(exchange));
    return error;
  } finally {
    events.close();
  }
}

/** A refusal or a cut-off fails the run. Without a schema it is still a reply, which both protocols can report. */
function unlessRelayed(exchange: Exchange): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof CuecardError) exchange.runId = error.runId;
    if (error instanceof UnansweredError && !exchange.gated && exchange.reply) return undefined;
    throw error;
  };
}

/** The reply with the gate's output in it, or undefined if it is right as the model gave it. */
function amended({ protocol, gated, reply = {} }: Exchange, run: Run<unknown>): JsonObject | undefined {
  if (!gated) return undefined;
  // Text beside a tool call has not been through the gate, and a client would parse it as the output.
  const calls = run.toolCalls.length > 0;
  const intact = calls ? run.text === '' : run.repairs.length === 0 && isDeepStrictEqual(parseJson(run.text), run.json);
  if (intact && run.retryCount === 0) return undefined;
  const text = intact ? run.text : calls ? '' : JSON.stringify(run.json);
  return protocol.amend(reply, { text, usage: run.retryCount > 0 ? run.usage : undefined });
}

function needsRepair(): CuecardError {
  const message =
    'The text that was streamed does not fit the schema as it stands. Without `x-cuecard-stream: live`, it would have been repaired first.';
  return new CuecardError(message, { code: 'invalid_output', fault: 'model' });
}

function echoPrompt({ protocol, version, body }: Exchange, response: JsonObject): void {
  if (protocol.name !== 'responses' || !version?.version) return;
  const variables = objectOf(body.prompt).variables ?? null;
  response.prompt = { id: version.name, version: String(version.version), variables };
}

function headersOf({ runId, version }: Exchange): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = runId ? { 'x-request-id': runId, 'x-cuecard-run-id': runId } : {};
  if (version?.version) {
    headers['x-cuecard-prompt'] = encodeURI(version.name);
    headers['x-cuecard-version'] = version.version;
  }
  return headers;
}
