// A simulated provider that does as little as it can. It tells its parent its port, and ends with it.
import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { ANSWER } from './work.js';

const head = { id: 'chatcmpl-1', created: 1_700_000_000, model: 'gpt-5.6' };
const usage = { prompt_tokens: 250, completion_tokens: 80, total_tokens: 330 };
const chunk = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
const pieces = ANSWER.match(/.{1,9}/g).map((content) => chunk({ content }));
const STREAM = [chunk({ role: 'assistant' }), ...pieces, chunk({}, 'stop'), 'data: [DONE]\n\n'].join('');

const choices = [{ index: 0, message: { role: 'assistant', content: ANSWER }, finish_reason: 'stop' }];
const content = [{ type: 'output_text', text: ANSWER, annotations: [] }];
const BODIES = {
  '/v1/chat/completions': JSON.stringify({ ...head, object: 'chat.completion', choices, usage }),
  '/v1/responses': JSON.stringify({
    id: 'resp_ID',
    object: 'response',
    model: 'gpt-5.6',
    status: 'completed',
    output: [{ type: 'message', id: 'msg_ID', role: 'assistant', status: 'completed', content }],
    usage: { input_tokens: 250, output_tokens: 80, total_tokens: 330 },
  }),
  '/v1/messages': JSON.stringify({
    id: 'msg_1',
    type: 'message',
    role: 'assistant',
    model: 'claude-sonnet-4-5',
    content: [{ type: 'text', text: ANSWER }],
    stop_reason: 'end_turn',
    usage: { input_tokens: 250, output_tokens: 80 },
  }),
};

const streams = process.argv[2] === 'stream';
const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  request.resume().on('end', () => {
    const body = streams ? STREAM : BODIES[request.url];
    response.setHeader('content-type', streams ? 'text/event-stream' : 'application/json');
    // Random ids are the worst case for the index that keeps them.
    response.end(
      request.url === '/v1/responses' ? body.replaceAll('_ID', `_${randomBytes(24).toString('hex')}`) : body,
    );
  });
});
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
