import fc from 'fast-check';
import { expect, test } from 'vitest';
import { afterLoneClosingTag, createReasoningFilter } from './reasoning.js';

function split(chunks) {
  const filter = createReasoningFilter();
  const pieces = [...chunks.map((chunk) => filter.push(chunk)), filter.push('', true)];
  return [pieces.join(''), filter.isInReasoning()];
}

test.each([
  ['<think>Hm.</think>\n\nParis', 'Paris', false],
  ['\n[THINK]a[/THINK]<thinking>b</thinking> Paris ', 'Paris ', false],
  ['<|channel|>analysis a<|end|><|start|>assistant<|channel|>final<|message|>Paris', 'Paris', false],
  ['<think>Hm, </thi', '', true],
  ['  Write <think>a</think> first.', '  Write <think>a</think> first.', false],
  ['<analysis>a</analysis>b', '<analysis>a</analysis>b', false],
  ['<thi', '<thi', false],
])('%j', (reply, ...expected) => {
  expect(split([reply])).toEqual(expected);
});

test('chunking never changes the split', () => {
  const piece = fc.constantFrom('<think>', '</think>', '[THINK]', '[/THINK]', '<', '</th', ' ', '\n', 'a');
  const property = fc.property(fc.array(piece, { maxLength: 10 }), (pieces) => {
    expect(split([...pieces.join('')])).toEqual(split([pieces.join('')]));
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

test.each(['Hm.\n</think>\n\nParis', '想一想。</think>\nParis', 'Voyons[/THINK]\r\nParis'])(
  '%j answers Paris',
  (reply) => {
    expect(afterLoneClosingTag(reply)).toBe('Paris');
  },
);

test.each([
  'End it with </think>\nand go on.',
  'Use `</think>` there.',
  'So:\n```\n</think>\n```',
  'Write:\n<think>\nHm.\n</think>\nParis',
  'The tag is:\n</think>\n',
])('%j is all answer', (reply) => {
  expect(afterLoneClosingTag(reply)).toBe(reply);
});
