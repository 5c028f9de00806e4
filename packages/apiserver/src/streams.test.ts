import type { ServerResponse } from 'node:http';
import { PassThrough } from 'node:stream';
import { HEARTBEAT_MS } from '@brupop/models/protocol';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { LIMITS, streamCapacity } from './limits.ts';
import { Streams } from './streams.ts';

beforeEach(() => void jest.useFakeTimers({ doNotFake: ['nextTick'] }));
afterEach(() => void jest.useRealTimers());

function setUp(capacity = 100) {
  const shadows = { current: true, uid: 's1', ordersFor: () => ({ shadow_uid: shadows.uid }) };
  const streams = new Streams(shadows, capacity);
  const open = (tokenMs = 600_000) => {
    const response = Object.assign(new PassThrough({ encoding: 'utf8' }), { writeHead() {} });
    streams.open(
      { nodeName: 'a', nodeUid: 'u', expiresAt: Date.now() + tokenMs },
      response as unknown as ServerResponse,
    );
    return response;
  };
  return { shadows, streams, open };
}

test('a stream carries each change of the orders once, and heartbeats', () => {
  const { shadows, streams, open } = setUp();
  const response = open();
  streams.shadowChanged('a');
  shadows.uid = 's2';
  streams.shadowChanged('a');
  jest.advanceTimersByTime(HEARTBEAT_MS);
  expect(response.read()).toBe('{"shadow_uid":"s1"}\n{"shadow_uid":"s2"}\n\n');
});

test('a stream ends with its token', () => {
  const response = setUp().open(5000);
  jest.advanceTimersByTime(4999);
  expect(response.writableEnded).toBe(false);
  jest.advanceTimersByTime(1);
  expect(response.writableEnded).toBe(true);
});

test('a replica that has lost its view sends its agents to another', () => {
  const { shadows, open } = setUp();
  const response = open();
  shadows.current = false;
  jest.advanceTimersByTime(HEARTBEAT_MS);
  expect(response.writableEnded).toBe(true);
});

test("a node's oldest stream makes way for its newest", async () => {
  const { streams, open } = setUp();
  const responses = Array.from({ length: LIMITS.streamsPerNode + 1 }, () => open());
  await jest.advanceTimersByTimeAsync(0);
  expect(responses.findLastIndex(({ destroyed }) => destroyed)).toBe(0);
  expect(streams.count).toBe(LIMITS.streamsPerNode);
});

test('a full replica turns agents away, and two under the default memory limit hold 5,000', () => {
  const { open } = setUp(1);
  open();
  expect(open).toThrow('add replicas or memory');
  expect(2 * streamCapacity(256 * 2 ** 20)).toBeGreaterThan(5000);
  expect(streamCapacity(0)).toBe(streamCapacity(2 ** 64));
});
