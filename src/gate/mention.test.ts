// Answers amid reasoning, mathematics and code. The replies are model-written and model-labelled.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { all, integer, item, list, NO, object, PEG, peg, replies, string } from '../../test/support/gate-replies.js';
import { createGate } from './index.js';

const raw = String.raw;
const code = (language, text) => `\`\`\`${language}\n${text}\n\`\`\``;

replies('lists in prose', list(integer), [
  ...all(
    [1, 2],
    [
      'Here is the list: [1, 2]',
      'Both are small. So the answer is [1, 2].',
      '**Answer:** `[1, 2]`',
      '答案：[1, 2]。',
      raw`The answer is $\boxed{[1, 2]}$.`,
      'Final answer:\n\\[\n[1, 2]\n\\]',
      `Start from xs = [2, 1, 2] and call set([2, 1]).\n${code('json', '[1, 2]')}`,
      '{"type": "array", "items": [1, 2]}',
    ],
  ),
  ...all(NO, [
    'The sorted list is [1, 2].',
    'They are [1, 2]. Let me know if you need more.',
    'The answer is [1, 2], because they are small.',
    'So the result is **[1, 2]**. Both are small.',
    'Numbers: [1, 2] (sorted)',
    '[1, 2]\n\nThese follow from [3].',
    code('python', 'xs = [1, 2]'),
    'As shown in [1], this is not known.',
    'This has been shown. [1, 2, 3]',
    'Several studies [12, 15, 19] say so. I cannot list more.',
    'Here is what the papers say [1, 2, 3].',
    'Take xs = [1, 2, 3].',
    'Call sum([1, 2, 3])',
    'The output is unclear when xs = [1, 2, 3].',
    `Try it:\n${code('python', 'xs = [1, 2, 3]')}`,
    code('python', 'def f():\n    return [1, 2]'),
    'I would return [] if nothing matched, but I need the text first.',
    'Given the input [3, 1, 2], I cannot sort it.',
    'You gave me this list: [3, 1, 2]. What should I do with it?',
    'The input is [3, 1, 2]. Sorting gives 1, 2, 3.',
    'The list is [3, 1, 2]. First I compare 3 and',
    'Answer: [0] * 5',
    '[1, 2] ...',
  ]),
]);

replies('lists of strings in prose', list(string), [
  ...all(['a'], ['Here are the tags: ["a"]', 'The result is **["a"]**. It is short.', 'Sure! ["a"]']),
  ...all(NO, ['Here are the tags ["a"]', 'I found ["a"].']),
  ['Read it with row["name"] in Python.', NO],
  ['Having read row["name"], I get:\n["a"]', ['a']],
  ['```json["a"]```', ['a']],
]);

replies('one item for a list', list(item), [
  [`I found only this: ${PEG}`, [peg]],
  [`1. ${PEG}\n2. `, NO],
  [`First item: ${PEG}\nThe second item is`, NO],
]);

replies(
  'brackets that are never closed',
  item,
  all(peg, [
    ...[
      raw`$\left\{ x : x > 0 \right\}$ and $\left[ 0, 1 \right)$`,
      raw`$x \in [2, \infty)$ or $[1, 2\pi)$, so $x^{'}$ is small.`,
      'Start with `{"` then.',
      code('java', "switch (x) {\n  default: c = '{'; break;\n}"),
      code('js', 'function f() {\n  // a 5" nail\n  return 1;\n}'),
      'Based on the input:',
      'The answer in JSON format is:',
      'In stock or not:',
      'Let me think. Wait, no. Actually, there are 4.',
      '◁think▷{"name": "pin", "qty": 1}◁/think▷',
      '<|channel|>analysis<|message|>{"name": "pin", "qty": 1}<|end|><|channel|>final<|message|>',
    ].map((lead) => `${lead}\n${PEG}`),
    raw`\boxed{${PEG}}`,
  ]),
);

replies('marks around a label', { enum: ['A', 'B', 'first_class', 5] }, [
  ...all('A', ['(A)', 'A)', '- A', '(a).', 'A!']),
  [raw`first\_class`, 'first_class'],
  ...all(NO, ['(A) or (B)', '- A\n- B', '5!', '- 5', '(5)']),
]);

test('reasoning about a stack of brackets neither hides an answer nor stands in for one', () => {
  const gate = createGate(object({ answer: string }));
  const stacks = fc.array(fc.constantFrom('(', '[', '{', '<'), { minLength: 1, maxLength: 12 });
  const property = fc.property(stacks, (stack) => {
    const steps = stack.map((top, at) => `${at + 1}: ${top} ; stack: ${stack.slice(0, at + 1).join(' ')}`);
    const reasoning = `${steps.join('\n')}\nWe are done. The stack is "${stack.join(' ')}".\n`;
    const json = JSON.stringify({ answer: stack.join(' ') });
    expect(gate.check(reasoning + json).value).toEqual(JSON.parse(json));
    expect(gate.check(reasoning + json.slice(0, -1)).ok).toBe(false);
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});
