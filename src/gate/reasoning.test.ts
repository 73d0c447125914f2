import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createReasoningFilter } from './reasoning.js';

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
