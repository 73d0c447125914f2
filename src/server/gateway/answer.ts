import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { type Run, UnansweredError } from '../../agent/index.js';
import { CuecardError } from '../../core/index.js';
import { isObject, type JsonObject, objectOf, objectsOf } from '../../data/index.js';
import type { Cuecard } from '../../engine/index.js';
import type { ReadFrame } from '../../model/index.js';
import { EventStream, sendJson } from '../http/index.js';
import { sendFailure, toFailure, withoutKey } from './errors.js';
import { HeldFrames } from './held-frames.js';
import type { GatewayCall } from './read-call.js';
import type { Exchange } from './served-api.js';

export interface Answering {
  cuecard: Cuecard;
  call: GatewayCall;
  exchange: Exchange;
  outgoing: ServerResponse;
  signal: AbortSignal;
}

// Both answer the client whatever happens, and resolve with the error that they reported, if there was one.

export async function answer({ cuecard, call, exchange, outgoing }: Answering): Promise<unknown> {
  try {
    const run = await cuecard.run(call.target, exchange.request.messages, call.options).catch(unlessRelayed(exchange));
    if (run) exchange.runId = run.id;
    const reply = amend(exchange, run)?.reply ?? objectOf(exchange.reply);
    echoPrompt(exchange, reply);
    sendJson(outgoing, 200, headersOf(exchange), withoutKey(JSON.stringify(reply), exchange.providerKey));
    return undefined;
  } catch (error) {
    sendFailure(outgoing, toFailure(error, exchange.passedThrough), headersOf(exchange));
    return error;
  }
}

export async function streamAnswer({ cuecard, call, exchange, outgoing, signal }: Answering): Promise<unknown> {
  const encoder = exchange.api.encoder(exchange.body);
  const events = new EventStream(outgoing, signal, () => headersOf(exchange));
  const send = (frames: JsonObject[]): Promise<unknown> | undefined => {
    if (frames.length === 0) return undefined;
    exchange.committed = true;
    for (const { response } of frames) if (isObject(response)) echoPrompt(exchange, response);
    return events.send(withoutKey(frames.map(encoder.frame).join(''), exchange.providerKey));
  };
  let held = new HeldFrames(exchange);

  async function relay(): Promise<Run<unknown> | undefined> {
    for await (const event of cuecard.stream(call.target, exchange.request.messages, call.options)) {
      if (event.type === 'start') exchange.runId = event.id;
      else if (event.type === 'done') return event.run;
      else if (event.type === 'reask') held = new HeldFrames(exchange);
      else if (event.type === 'raw') {
        const arrived = event.frame as ReadFrame[];
        await send(exchange.schema ? held.pass(arrived) : arrived.map(({ frame }) => frame));
        if (!events.opened) events.keepAlive();
      }
    }
    return undefined;
  }

  try {
    const run = await relay().catch(unlessRelayed(exchange));
    await send(held.finish(amend(exchange, run)));
    events.end(encoder.end());
    return undefined;
  } catch (error) {
    const failure = toFailure(error, exchange.passedThrough);
    if (events.opened) events.end(withoutKey(encoder.fail(failure.error), exchange.providerKey));
    else sendFailure(outgoing, failure, headersOf(exchange));
    return error;
  } finally {
    events.close();
  }
}

/** A refusal fails the run, and is still a reply that both protocols can report. So is a cut-off, without a schema. */
function unlessRelayed(exchange: Exchange): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof CuecardError) exchange.runId = error.runId;
    const isReply = error instanceof UnansweredError && (!exchange.schema || error.code === 'refusal');
    if (isReply && exchange.reply) return undefined;
    throw error;
  };
}

/** The reply with the gate's output as its text, or undefined if it is right as the model gave it. */
function amend(
  { api, schema, reply = {}, output: text = '' }: Exchange,
  run: Run<unknown> | undefined,
): { reply: JsonObject; text: string } | undefined {
  if (!schema) return undefined;
  // A refusal has no output, whatever else was written beside it.
  if (!run) return { reply: api.amend(reply, { text: '' }), text: '' };
  // A client would parse commentary as part of the output.
  const hasCommentary = objectsOf(reply.output).some(({ phase }) => phase === 'commentary');
  if (text === run.text && run.retryCount === 0 && !hasCommentary) return undefined;
  return { reply: api.amend(reply, { text, usage: run.retryCount > 0 ? run.usage : undefined }), text };
}

function echoPrompt({ api, version, body }: Exchange, response: JsonObject): void {
  if (api.name !== 'responses' || !version?.version) return;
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
