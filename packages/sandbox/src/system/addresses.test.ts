import { createServer } from 'node:net';
import { expect, test } from '@jest/globals';
import { Addresses, freePort, listen } from './addresses.ts';

test('sandboxes that start together share no address', async () => {
  const blocks = await Promise.all(Array.from({ length: 20 }, () => Addresses.claim()));
  const networks = blocks
    .flatMap((block) => [block.controlPlane, block.serviceRange, block.nextNode(), block.nextPod()])
    .map((address) => /^127\.([1-9]\d*)\./.exec(address)?.[1]);
  for (const block of blocks) block.release();
  expect(networks).not.toContain(undefined);
  expect(new Set(networks).size).toBe(80);
});

test('a port that is taken gives way to another', async () => {
  const block = await Addresses.claim();
  const server = createServer();
  const port = await listen(server, block.controlPlane, 0);
  expect(await freePort(block.controlPlane, port)).not.toBe(port);
  expect(await freePort(block.nextPod(), port)).toBe(port);
  server.close();
  block.release();
});
