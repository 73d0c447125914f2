import { expect, test } from 'vitest';
import { findMissingCitations, findUngrounded } from './ungrounded.js';

const missing = (output, ...sources) => findUngrounded({ output, sources }).spans.map(({ text }) => text);

test.each([
  ['It costs $1,250.50 now.', 'number', '1,250.50'],
  ['Take 250mg.', 'number', '250'],
  ['价格是250元', 'number', '250'],
  ['Due 2024-03-05.', 'date', '2024-03-05'],
  ['Due March 5, 2024.', 'date', 'March 5, 2024'],
  ['Due 5/3/2024.', 'date', '5/3/2024'],
  ['(See https://example.com/a?b=1).', 'url', 'https://example.com/a?b=1'],
  ['Write to ann.lee@example.com.', 'email', 'ann.lee@example.com'],
  ['Order INV-2024-X7, sent.', 'id', 'INV-2024-X7'],
  ['Use v1.2.3.', 'id', 'v1.2.3'],
  ['Key 550e8400-e29b', 'id', '550e8400-e29b'],
  ['She said “we will not pay”.', 'quote', 'we will not pay'],
  ['Room "B12" and then some other "words"', 'id', 'B12'],
])('%s holds a %s', (output, kind, text) => {
  expect(findUngrounded({ output, sources: ['nothing'] })).toEqual({ specifics: 1, spans: [{ path: '', text, kind }] });
  expect(missing(output, output)).toEqual([]);
});

test.each([
  ['1250', 'Total: 1,250.'],
  ['1,250', 'Total: 1250'],
  ['1250', 'Total : 1\u202f250 €'],
  [12.5, 'Price 12.50'],
  [1200, 'Price 1,200.00'],
  ['42', 'Ｎｏ．４２'],
  ['inv-77a', 'INV-77A'],
  ['a 30-day trial', 'Trials last 30 days'],
  ['250 mg', '250mg'],
  ['2024-03-05', 'at 2024-03-05T10:00:00Z'],
  ['"We won\'t pay that."', 'we  won’t\npay that, he said'],
  ['77 and SKU9', { stock: { SKU9: [77] } }],
  ['2024-03-05', { at: new Date('2024-03-05T10:00:00Z') }],
])('%s is grounded by %j', (output, source) => {
  expect(missing(output, source)).toEqual([]);
});

test.each([
  ['12', '312 and 123'],
  ['12', '12.5'],
  ['25', '3.25'],
  ['250', '1,250'],
  ['100', '10'],
  ['A12', 'A12B'],
  ['12', 'A12'],
])('%s is not grounded by %s', (output, source) => {
  expect(missing(output, source)).toEqual([output]);
});

test('plain words, single digits, keys and booleans are no specifics', () => {
  const output = { q12: 'It has 3 well-known parts', ok: true, none: null, score: 4 };
  expect(findUngrounded({ output, sources: ['text'] })).toEqual({ specifics: 0, spans: [] });
});

test('with no source material the result is null', () => {
  expect(findUngrounded({ output: '42', sources: [] })).toBeNull();
  expect(findUngrounded({ output: '42', sources: [' ', {}, [], null, undefined] })).toBeNull();
});

test('fields can be quotes, ids or exempt, through arrays', () => {
  const output = {
    scores: { tone: 85 },
    constructor: 'x',
    citations: [
      { id: 'alpha', text: 'Sky is blue' },
      { id: 'gamma', text: 'sky is red' },
    ],
  };
  const fields = { scores: 'exempt', 'citations.id': 'id', 'citations.text': 'quote' };
  expect(findUngrounded({ output, fields, sources: [['alpha', 'beta'], 'The sky is blue.'] })).toEqual({
    specifics: 4,
    spans: [
      { path: 'citations.1.id', text: 'gamma', kind: 'id' },
      { path: 'citations.1.text', text: 'sky is red', kind: 'quote' },
    ],
  });
});

test('a quotation cannot be pieced together from two sources', () => {
  expect(missing('"one two three four"', 'one two', 'three four')).toEqual(['one two three four']);
});

test('a cyclic source is read once', () => {
  const source = { total: 42 };
  source.self = source;
  expect(missing('42 or 43', source)).toEqual(['43']);
});

test('among many specifics, only the missing one is reported', () => {
  const ids = Array.from({ length: 20_000 }, (_, index) => `ID-${index}`);
  expect(missing([...ids, 'ID-x1'], ids.join(' '))).toEqual(['ID-x1']);
});

test.each([
  ['The deal was signed by Carla Voss in Lyon.', 'Carla Voss'],
  ['Le contrat a été signé à Lyon par Durand.', 'Durand'],
  ['El contrato se firmó en Toledo.', 'Toledo'],
  ['Договор подписал Кузнецов.', 'Кузнецов'],
  ['Umowę podpisano w Gdańsku.', 'Gdańsku'],
])('%s holds a made-up name', (output, text) => {
  const sources = ['The deal was signed in Lyon. Le contrat a été signé. El contrato se firmó.'];
  expect(findUngrounded({ output, sources }).spans).toEqual([{ path: '', text, kind: 'name' }]);
});

test('a declared id must be whole', () => {
  const sources = ['See INV-7-B, doc_12 and 550e8400-e29b.'];
  const ids = ['INV-7', 'inv-7-b', '12', 'doc_12', '550e8400'];
  expect(findMissingCitations(ids, sources, { '': 'id' }).map(({ text }) => text)).toEqual(['INV-7', '12', '550e8400']);
});

test('a declared quote has words, and keeps its signs', () => {
  const sources = ['It fell to -45 at dawn, in <5% of years. It costs $20 now. See pages 10-12.'];
  const altered = ['fell to 45', 'in >5% of years', 'in <5 of years', 'costs €20 now', '...'];
  const faithful = ['Fell to −45', 'In < 5 % of years', 'it costs $20', 'see pages 10–12'];
  const missing = findMissingCitations([...altered, ...faithful], sources, { '': 'quote' });
  expect(missing.map(({ text }) => text)).toEqual(altered);
});

test.each([
  ['Your balance is -250 EUR today.', '250 EUR today', '-250 EUR today'],
  ['Keep it at −1,200.5 K or less.', '1,200.5 K or less', 'at -1200.5 K'],
  ['It closed at -$45 a share.', '$45 a share', '-$45 a share'],
  ['The fee is .5 percent.', '5 percent', '.5 percent'],
  ['It moved -.5 points.', '.5 points', '-.5 points'],
  ['The discount is 15%.', '.', '15%'],
  ['Returns (30 days), no fee.', ',', '30 days'],
  ['<td>5 items</td>', '>', '5 items'],
  ['- 5 apples, on pages 10-12 here.', '-', '12 here'],
])('of %j, %j is no quote, and %j is', (source, cut, whole) => {
  expect(findMissingCitations([cut, whole], [source], { '': 'quote' }).map(({ text }) => text)).toEqual([cut]);
});

test('a source that is JSON text is read without its escapes', () => {
  const source = String.raw`{"text": "Policy\nShipping is free\n250 items\tin M\u00fcnchen"}`;
  expect(findMissingCitations(['Shipping is free', '250 items in München'], [source], { '': 'quote' })).toEqual([]);
});

test('a short name may be inflected', () => {
  expect(missing('Festival se koná v Rize.', 'Festival hostí Riga.')).toEqual([]);
  expect(missing('Festival se koná v Brně.', 'Festival hostí Riga.')).toEqual(['Brně']);
});
