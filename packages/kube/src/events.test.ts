import { silentLogger } from '@brupop/runtime/log';
import { expect, test } from '@jest/globals';
import { ApiError } from './errors.ts';
import { EventRecorder } from './events.ts';
import { Resources } from './paths.ts';

async function recordAll(messages: string[], answer: () => Promise<unknown> = () => Promise.resolve()) {
  const sent: string[] = [];
  const create = <T>(_path: string, body: object) => {
    sent.push((body as { message: string }).message);
    return answer() as Promise<T>;
  };
  const recorder = new EventRecorder({ client: { create }, logger: silentLogger(), component: 'test' });
  const subject = { resource: Resources.nodes, name: 'a', uid: 'u' };
  for (const message of messages)
    recorder.record({ subject, type: message === 'warning' ? 'Warning' : 'Normal', reason: 'Test', message });
  await recorder.flush(60_000);
  return sent;
}

test('a repeat is left out', async () => {
  expect(await recordAll(['a', 'b', 'a'])).toEqual(['a', 'b']);
});

test('the queue is bounded, and keeps room for warnings', async () => {
  const sent = await recordAll([...Array.from({ length: 4500 }, (_, index) => `${index}`), 'warning']);
  expect([sent.length, sent.at(-1)]).toEqual([4001, 'warning']);
});

test("a slow write holds up its own subject's Events, and no other's", async () => {
  const sent: string[] = [];
  const create = <T>(_path: string, body: object) => {
    sent.push((body as { message: string }).message);
    return new Promise<T>(() => undefined);
  };
  const recorder = new EventRecorder({ client: { create }, logger: silentLogger(), component: 'test' });
  for (const message of ['a1', 'a2', 'b1']) {
    const subject = { resource: Resources.nodes, name: message[0]!, uid: message[0]! };
    recorder.record({ subject, type: 'Normal', reason: 'Test', message });
  }
  await recorder.flush(0);
  expect(sent).toEqual(['a1', 'b1']);
});

test('a refused Event is dropped, and the next is still tried', async () => {
  expect(await recordAll(['a', 'b'], () => Promise.reject(new ApiError('POST', { code: 403 })))).toEqual(['a', 'b']);
});
