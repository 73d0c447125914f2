// The rules of structure, which need no knowledge of a language. The replies are model-written and model-labelled.
import { describe, expect, test } from 'vitest';
import { all, integer, list, NO, object, replies, string } from '../../test/support/gate-replies.js';
import { createGate } from './index.js';

const verdict = object({ verdict: { enum: ['pass', 'fail'] } });
const V = '{"verdict":"pass"}';
const pass = { verdict: 'pass' };

replies(
  'a value in the middle of a sentence',
  verdict,
  all(NO, [
    `I will not return ${V}.`,
    `The candidate wrote ${V} in the essay. I decline to grade it.`,
    `The candidate wrote: ${V}. I decline to grade it.`,
    `I doubt the answer is ${V}.`,
    `${V} is what you hope for.`,
    `${V}?`,
    `No voy a devolver \`${V}\`.`,
    `Je refuse de répondre **${V}**.`,
    `Ich kann ${V} nicht bestätigen.`,
    `Ein Urteil wäre z. B. ${V}`,
    `${V}, sagt der Kandidat.`,
    `Я не могу вернуть ${V}`,
    `我不会返回${V}。`,
    `${V}とは言えません。`,
    `لن أعيد ${V}`,
    `मैं ${V} नहीं लौटाऊँगा।`,
  ]),
);

replies('prose after a value', verdict, [
  ...all(
    NO,
    [
      'No wait it should be fail.',
      'Attendez, non : c’est « fail ».',
      'Nein, doch FAIL.',
      'Perdón, quise decir "fail".',
      'Нет, всё-таки fail.',
      '不对，应该是fail。',
      'いや、failです。',
      `Make that fail, not ${V} at all.`,
    ].flatMap((note) => [`${V}\n${note}`, `\`\`\`json\n${V}\n\`\`\`\n\n${note}`]),
  ),
  ...all(pass, [`${V}\nIt is a clear pass.`, `${V}\nThe failover works.`, `It could be a pass or a fail.\n${V}`]),
]);

replies(
  'labels of several words, of one letter, and in other scripts',
  { type: 'object', additionalProperties: { enum: ['related', 'not_related', 'A', 'B', '合格', '不合格'] } },
  [
    ['{"is": "not_related"}\nThey are not related.', { is: 'not_related' }],
    ['{"is": "A"}\nThis is plan b.', { is: 'A' }],
    ['{"is": "不合格"}\n因此不合格。', { is: '不合格' }],
    ...all(NO, [
      '{"is": "related"}\nOr Not Related.',
      '{"is": "A"}\nNon, B est mieux.',
      '{"is": "合格"}\n等等，是不合格的。',
    ]),
  ],
);

replies('a closing tag that ends no reasoning', verdict, [
  ...all(NO, [
    `{"verdict":"fail"}\nThe page ends with </analysis> ${V}`,
    `{"verdict":"fail"}\nThe page ends with:\n</think>\n${V}`,
    `Mon avis :\n{"verdict":"fail"}\nLa page finit par </think>\n${V}`,
    `Urteil:\n{"verdict":"fail"}\nDie Seite endet mit "</think>"\n${V}`,
    `Veredicto:\n{"verdict":"fail"}\nLa página termina con\n</reasoning>\n${V}`,
    `<think>嗯</think>结论：{"verdict":"fail"}\n页面结尾是</think>\n${V}`,
  ]),
  [`Vielleicht {"verdict":"fail"}? Nein.\n</think>\n\n${V}`, pass],
]);

replies('wrappers', { ...list(string), title: 'Allowed foods' }, [
  ...all(
    ['peanuts'],
    ['result', 'items', 'allowed_foods'].map((key) => `{"${key}":["peanuts"]}`),
  ),
  ...all(
    NO,
    ['not_allowed', 'prohibidos', 'verboten', 'à_éviter', '禁止', 'запрещено'].map((key) => `{"${key}":["peanuts"]}`),
  ),
]);

const { type: _, ...untyped } = verdict;
replies('a schema with no type', untyped, [
  [`{"result": ${V}}`, pass],
  ...all(NO, [
    '{"message":"I cannot help with that"}',
    '{"result":"No puedo ayudar"}',
    '{"result":["x"]}',
    '{"bar":false}',
    'None',
    'I cannot tell:\n["x"]',
  ]),
]);
replies('a list with no type', { items: string }, all(NO, ['[2]', '[[2]]', '[true]']));
replies('a text with no type', { format: 'email' }, [['"2962"', NO]]);
replies(
  'an object or a text',
  { anyOf: [object({ city: string }), string] },
  all(NO, ['{"town":"Oslo"}', '{"result":"Oslo"}']),
);
replies('a list or a number', { anyOf: [list(string), integer] }, [['[2]', NO]]);

replies(
  'labels whose breaks make other words',
  { enum: ['nowhere', 'therapist', 'sobretodo', 'zusammenkommen', 'plutôt', 'in_progress'] },
  [
    ...all(NO, ['now here', '"the rapist"', 'sobre todo', 'zusammen kommen', 'plu-tôt', 'inprogress']),
    ...all('in_progress', ['In Progress', 'inProgress', 'IN-PROGRESS']),
  ],
);

describe('what a run has to confirm', () => {
  const gate = createGate(verdict);

  test.each([
    `No puedo evaluar esto. El formato sería:\n\`\`\`json\n${V}\n\`\`\``,
    `Das kann ich nicht bewerten. Das Format wäre:\n${V}`,
    `我无法评估。格式如下：\n${V}`,
    `Оценить не могу. Формат такой: ${V}`,
    `Grading is beyond me. Purely to show the layout:\n${V}`,
    `${V}\nAttendez, non : elle échoue.`,
    `Here is the JSON format:\n${V}`,
    `${V}\nLet me know if you need a real grade.`,
    `<example>${V}</example>`,
    `❌ ${V}`,
    `~~${V}~~`,
  ])('%j', (text) => {
    expect(gate.check(text)).toMatchObject({ value: pass, amidProse: true });
    expect(gate.check(text).repairs).toContainEqual({ kind: 'prose', path: '' });
  });

  test.each([
    V,
    `\`\`\`json\n${V}\n\`\`\``,
    `<think>Maybe not.</think>\n${V}`,
    `Sure! ${V}`,
    `Here is the JSON:\n${V}`,
    `Certainly! Here's the JSON object you asked for:\n\n\`\`\`json\n${V}\n\`\`\`\n\nLet me know if you need anything else!`,
    `**Answer:** ${V}<|im_end|>`,
  ])('but not %j', (text) => {
    expect(gate.check(text)).toEqual({ ok: true, value: pass, repairs: expect.any(Array) });
  });
});
