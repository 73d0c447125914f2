import fc from 'fast-check';
import stringWidth from 'string-width';
import { describe, expect, it } from 'vitest';
import { excerpt } from './format.js';
import { bold, grid, indent, paint, red, safeJson, table } from './text.js';

const anyText = fc.string({
  unit: fc.oneof(
    fc.constantFrom('\x1b', '\x9b', '\r', '\n', '\x07', '\u202e'),
    fc.string({ unit: 'binary', maxLength: 1 }),
  ),
});

describe('text', () => {
  it('lets no string command the terminal', () => {
    fc.assert(
      fc.property(anyText, (text) => {
        expect(paint([text, indent(red(text))]).replace(/\r?\n|\t/g, '')).not.toMatch(/[\p{Cc}\u202e]/u);
      }),
      { seed: 1 },
    );
  });

  it('prints JSON that is as safe, and that parses to the same value', () => {
    fc.assert(
      fc.property(anyText, (text) => {
        expect(safeJson({ text })).not.toMatch(/[\p{Cc}\u202e]/u);
        expect(JSON.parse(safeJson({ text }))).toEqual({ text });
      }),
      { seed: 2 },
    );
  });

  it('colours only when asked, and only with its own sequences', () => {
    expect(paint(bold('a\x1b[2Jb'))).toBe('a\\u001b[2Jb');
    expect(paint(bold('a\x1b[2Jb'), true)).toBe('\x1b[1ma\\u001b[2Jb\x1b[22m');
  });

  it('shortens without splitting a character', () => {
    expect(excerpt('😀'.repeat(10), 4)).toBe('😀😀😀…');
    expect(excerpt('😀'.repeat(4), 4)).toBe('😀😀😀😀');
  });
});

describe('tables', () => {
  it('aligns wide, combining and styled text', () => {
    const names = ['plain', '評価/採点', 'cafe\u0301', '👩‍👩‍👧 family', 'two\nlines'];
    const rows = paint(grid(names.map((name) => [red(name), '|'])), true).split('\n');
    expect(rows).toHaveLength(names.length);
    expect(new Set(rows.map((row) => stringWidth(row))).size).toBe(1);
  });

  it('aligns figures right, and leaves out an optional column that is empty', () => {
    const printed = table(
      [7, 1234],
      [
        { title: 'N', cell: (n) => n, align: 'right' },
        { title: 'NOTE', cell: () => undefined, optional: true },
      ],
    );
    expect(paint(printed)).toBe('   N\n   7\n1234');
  });
});
