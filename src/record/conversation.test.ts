import { expect, it } from 'vitest';
import { followConversation } from './conversation.js';

const user = (content) => ({ role: 'user', content });
const said = (content) => ({ role: 'assistant', content });
const call = { id: 'c1', name: 'look', arguments: '{}' };
const calling = { role: 'assistant', content: '', toolCalls: [call] };
const result = { role: 'tool', toolCallId: 'c1', content: 'seen' };

/** Each run's new turns, as their text. */
function follow(contents) {
  const next = followConversation();
  return contents.map(({ agentId = 'a', ...content }) => {
    const { turns } = next({ agentId, prompt: null, content: { variables: {}, ...content } });
    return turns.map((turn) => turn.content || turn.toolCalls[0].name).join(' ');
  });
}

const first = { input: 'hi', output: 'hello' };
const history = [user('hi'), said('hello')];

it.each([
  ['a history', [first, { history, input: 'more', output: 'ok' }], ['hi hello', 'more ok']],
  ['a list of messages', [first, { messages: [...history, user('more')], output: 'ok' }], ['hi hello', 'more ok']],
  [
    'a history in a variable',
    [first, { variables: { history }, input: 'more', output: 'ok' }],
    ['hi hello', 'more ok'],
  ],
  ['a history from before the session', [{ history, input: 'more', output: 'ok' }], ['hi hello more ok']],
  ['the same words again', [first, { history, ...first }, { history, ...first }], Array(3).fill('hi hello')],
  ['the same words with no history', [first, first], ['hi hello', 'hi hello']],
  ['a retry', [{ input: 'hi' }, first], ['hi', 'hello']],
  [
    'an answer that is asked for again',
    [first, { history, input: 'more', output: 'one' }, { history, input: 'more', output: 'two' }],
    ['hi hello', 'more one', 'two'],
  ],
  [
    "a person's message between two runs",
    [first, { history: [...history, user('help'), said('Ann here')], input: 'thanks', output: 'ok' }],
    ['hi hello', 'help Ann here thanks ok'],
  ],
  [
    'JSON that was repaired, or kept in other words',
    [
      { input: 'hi', output: { a: 1 }, attempts: [{ text: 'no', issues: [] }, { text: '{a: 1}' }] },
      { history: [user('hi'), said('{a: 1}')], input: 'b', output: { text: 'two' } },
      { history: [user('b'), said('two')], input: 'b', output: 'end' },
    ],
    ['hi {"a":1}', 'b {"text":"two"}', 'b end'],
  ],
  [
    'a tool that the run executed',
    [
      { ...first, attempts: [{ text: '', toolCalls: [{ ...call, result: 'seen' }] }, { text: 'hello' }] },
      { history: [user('hi'), calling, result, said('hello')], input: 'more', output: 'ok' },
    ],
    ['hi look seen hello', 'more ok'],
  ],
  [
    'a tool that the caller executed',
    [
      { input: 'hi', attempts: [{ text: '', toolCalls: [call] }] },
      { messages: [user('hi'), calling, result], output: 'hello' },
    ],
    ['hi look', 'seen hello'],
  ],
  [
    "a graph's nodes",
    [
      { agentId: 'router', messages: [user('hi')], output: 'greet' },
      { agentId: 'writer', messages: [user('hi')], output: 'hello' },
      { agentId: 'critic', messages: history, output: 'fine' },
      { agentId: 'router', messages: [...history, user('hi')], output: 'greet' },
      { agentId: 'writer', messages: [...history, user('hi')], output: 'again' },
    ],
    ['hi greet', 'hello', 'fine', 'hi greet', 'again'],
  ],
])('shows each turn once, with %s', (_, contents, expected) => expect(follow(contents)).toEqual(expected));

it('shows the variables that changed', () => {
  const next = followConversation();
  const step = (variables) => next({ agentId: 'a', prompt: null, content: { variables } }).variables;
  expect([step({ tone: 'dry', question: 'Why?' }), step({ tone: 'dry', question: 'How?' })]).toEqual([
    { tone: 'dry', question: 'Why?' },
    { question: 'How?' },
  ]);
});
