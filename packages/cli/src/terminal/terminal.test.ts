import { describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { formatCsv } from './csv.ts';
import { paragraph, table } from './layout.ts';
import { type Line, render, toned } from './line.ts';
import { listed, number, roughly } from './phrases.ts';
import { formatData } from './print.ts';

const plain = (lines: Line[]) => lines.map((line) => render(line, false));
const HOSTILE = 'a\x1b]0;title\x07b\x9b2Jc\u202ed\u2028e\x7f';

describe('text from a cluster', () => {
  test('cannot act on a terminal, with colour or without', () => {
    const spelled = String.raw`a\u001b]0;title\u0007b\u009b2Jc\u202ed\u2028e\u007f`;
    expect(render(HOSTILE, false)).toBe(spelled);
    expect(render([toned('bad', HOSTILE)], true)).toBe(`\x1b[31m${spelled}\x1b[39m`);
  });

  test('cannot forge a line, and is otherwise left as it is', () => {
    expect(render('Größe 日本語 👩‍💻\r\nerror: forged', false)).toBe('Größe 日本語 👩‍💻 error: forged');
  });

  test.each(['json', 'yaml'] as const)('is inert in %s, and reads back unchanged', async (format) => {
    const value = { message: HOSTILE, lines: 'one\ntwo', word: 'no', time: '2:00' };
    const text = await formatData(format, value);
    expect(text).toMatch(/^[ -~\n]+$/);
    expect(parse(text, { version: '1.1' })).toEqual(value);
  });

  test.each([
    ['=1+1', "'=1+1"],
    ['\t@SUM(A1)', "' @SUM(A1)"],
    ['-2', "'-2"],
    ['ok;=1+1', `"ok;'=1+1"`],
    ['a, "b"\nc', '"a, ""b"" c"'],
    ['node-1', 'node-1'],
  ])('%j stays text in CSV', (text, expected) => {
    expect(formatCsv([[text, 1.5, undefined]])).toBe(`${expected},1.5,\n`);
  });
});

describe('layout', () => {
  test('a paragraph wraps under its lead, and never breaks a command', () => {
    expect(plain(paragraph('Wait a while, or run `brupop retry node-1` now.', 32, 'Next: '))).toEqual([
      'Next: Wait a while, or run',
      '      `brupop retry node-1` now.',
    ]);
  });

  test('a table aligns, and drops empty columns', () => {
    const rows = [
      ['a', '', 'one'],
      ['long-name', '', 'two'],
    ];
    expect(plain(table(rows, 80, ['NAME', 'NONE', 'NOTE']))).toEqual([
      'NAME       NOTE',
      'a          one',
      'long-name  two',
    ]);
  });

  test('prose with no room beside its row goes under it', () => {
    expect(plain(table([['x'.repeat(30), 'some words that do not fit']], 40))).toEqual([
      'x'.repeat(30),
      '    some words that do not fit',
    ]);
  });
});

test('phrases', () => {
  expect([number(999), number(5000), number(1234567)]).toEqual(['999', '5,000', '1,234,567']);
  expect([400, 59_600, 200_000, 3_725_000, 200_000_000, -5].map(roughly)).toEqual([
    '0s',
    '1m',
    '3m20s',
    '1h2m',
    '2d8h',
    '0s',
  ]);
  expect(listed(['a'])).toBe('a');
  expect(listed(['a', 'b', 'c', 'd'])).toBe('a, b, c and d');
  expect(listed(['a', 'b', 'c', 'd', 'e'])).toBe('a, b, c and 2 more');
});
