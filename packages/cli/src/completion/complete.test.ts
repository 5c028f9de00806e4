import { expect, test } from '@jest/globals';
import { buildProgram } from '../program.ts';
import { expectedAfter } from './complete.ts';

const program = await buildProgram('brupop', []);

function after(line: string) {
  const words = line.split(' ');
  const expected = expectedAfter(program, words.slice(0, -1), words.at(-1)!);
  return Array.isArray(expected) ? expected.map(({ word }) => word) : expected;
}

test('completes commands, flags and their values', () => {
  expect(after('')).toEqual(expect.arrayContaining(['status', 'why', 'demo']));
  expect(after('-n status sandbox ')).toContain('up');
  expect(after('status --')).toEqual(expect.arrayContaining(['--watch', '--context']));
  expect(after('history -o ')).toEqual(['json', 'yaml', 'csv']);
  expect(after('plan -f ')).toBe('path');
  expect(after('pause --policy ')).toBe('policy');
  expect(after('why --context prod ')).toBe('node');
  expect(after('why node-1 ')).toEqual([]);
});

test('every help fits 80 columns', () => {
  const lines = [program, ...program.commands].flatMap((command) => command.helpInformation().split('\n'));
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
});
