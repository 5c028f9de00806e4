import { Readable } from 'node:stream';
import { expect, test } from '@jest/globals';
import { readLines } from './lines.ts';

async function linesOf(chunks: Uint8Array[], maxLength?: number) {
  const lines = [];
  for await (const line of readLines(Readable.from(chunks), maxLength)) lines.push(line);
  return lines;
}

test('lines are the same wherever the chunks are cut, and an unfinished one is dropped', async () => {
  const bytes = Buffer.from('größe\r\n\n二\ncut of');
  for (let cut = 0; cut <= bytes.length; cut++) {
    expect(await linesOf([bytes.subarray(0, cut), bytes.subarray(cut)])).toEqual(['größe', '', '二']);
  }
});

test('a line past the limit is refused before it ends', async () => {
  await expect(linesOf([Buffer.from('abc'), Buffer.from('def')], 5)).rejects.toThrow('longer than 5');
});
