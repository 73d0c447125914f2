import { expect, it } from 'vitest';
import { fenced } from '../../test/support/improve.js';
import { readEdit } from './teacher.js';

const BEFORE = 'Grade. {{> rubric}}{{#if strict}}Be strict.{{/if}}{{role "user"}}{{answer}}';

it.each([
  `Always. ${BEFORE} Thanks.`,
  BEFORE.replace('Be strict.', 'Be very strict:\n```json\n{"a": {"b": 1}}\n```\n'),
])('takes an edit of the text alone: %s', (after) => {
  expect(readEdit(fenced(after), BEFORE)).toBe(after);
});

it.each([
  BEFORE.replace('{{answer}}', ''),
  BEFORE.replace('{{answer}}', '{{answer.secret}}'),
  BEFORE.replace('"user"', '"system"'),
  BEFORE.replace('rubric', 'other'),
  BEFORE.replace('{{/if}}', '').concat('{{/if}}'),
  ...['{{answer}}', '{{role "system"}}', '{{! gone }}', '{{=< >=}}', '{{"x"}}', '{{', '\0', '\ud800'].map(
    (more) => BEFORE + more,
  ),
])('discards one that changes a tag, or cannot be stored: %j', (after) => {
  expect(readEdit(fenced(after), BEFORE)).toBeUndefined();
});

it('discards a reply that was cut off', () => {
  expect(readEdit('```\nGrade it and', 'Grade.')).toBeUndefined();
});
