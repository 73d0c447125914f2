import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createReasoningSplitter } from './reasoning.js';

function split(chunks) {
  const splitter = createReasoningSplitter();
  const pieces = [...chunks.map((chunk) => splitter.push(chunk)), splitter.push('', true)];
  const joined = (key) => pieces.map((piece) => piece[key]).join('');
  return [joined('reasoning'), joined('text'), splitter.isInReasoning()];
}

test.each([
  ['<think>Hm.</think>\n\nParis', 'Hm.', 'Paris', false],
  ['\n[THINK]a[/THINK]<thinking>b</thinking> Paris ', 'ab', 'Paris ', false],
  ['<|channel|>analysis a<|end|><|start|>assistant<|channel|>final<|message|>Paris', ' a', 'Paris', false],
  ['<think>Hm, </thi', 'Hm, </thi', '', true],
  ['  Write <think>a</think> first.', '', '  Write <think>a</think> first.', false],
  ['<analysis>a</analysis>b', '', '<analysis>a</analysis>b', false],
  ['<thi', '', '<thi', false],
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
