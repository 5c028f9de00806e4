import { expect, test } from '@jest/globals';
import { budgetArgument, durationArgument, nameArgument, sinceArgument, versionArgument } from './arguments.ts';
import { matchNode, shortName } from './node-names.ts';

test.each(['1.31.0', 'v1.31.0', ' V1.31.0\r', '"1.31.0"'])('%j is the version 1.31.0', (text) => {
  expect(versionArgument(text)).toBe('1.31.0');
});

test.each(['1.31', 'latest', '', '1.31.0,1.32.0'])('%j is refused as a version', (text) => {
  expect(() => versionArgument(text)).toThrow('such as 1.31.0');
});

test('durations need a unit, and one that cannot be misread', () => {
  expect(['90d', '24H', '1h 30m', '0'].map(durationArgument)).toEqual([90 * 86_400_000, 86_400_000, 5_400_000, 0]);
  for (const text of ['90', '1M', '-1h', 'soon']) expect(() => durationArgument(text)).toThrow('with a unit');
  expect(() => durationArgument('999999999w')).toThrow('ten years');
});

test('budgets', () => {
  expect(['3', '10%', 'Unlimited'].map(budgetArgument)).toEqual([{ count: 3 }, { percent: 10 }, { count: 1000 }]);
  for (const text of ['0', '1001', '101%', '1.5', '']) expect(() => budgetArgument(text)).toThrow('from 1 to 1000');
});

test('--since takes a date or a time with its offset, but not one that could be anywhere', () => {
  expect(sinceArgument('2027-01-31')).toBe(Date.UTC(2027, 0, 31));
  expect(sinceArgument('2027-01-31T18:00+01:00')).toBe(Date.UTC(2027, 0, 31, 17));
  for (const text of ['2027-01-31T18:00', '2027-13-01', '2027-02-30'])
    expect(() => sinceArgument(text)).toThrow('Give a date');
});

test('a node is found by any name that kubectl shows for it', () => {
  const long = 'ip-10-0-1-1.us-west-2.compute.internal';
  const known = ['node-1', 'node-10', long, 'ip-10-0-1-10.us-west-2.compute.internal'];
  for (const typed of ['node-1', 'Node-1', 'node/node-1', 'brs-node-1', 'brs/brs-node-1']) {
    expect(matchNode(nameArgument(typed), known)).toBe('node-1');
  }
  expect(matchNode(shortName(long), known)).toBe(long);
  expect(matchNode('node', known)).toBeUndefined();
  expect(matchNode('brs-1', ['1', 'brs-1'])).toBe('brs-1');
  expect(() => matchNode('a', ['a.east', 'a.west'])).toThrow('could mean a.east and a.west');
});
