import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createLogger } from '@brupop/runtime/log';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { type Receiver, startReceiver } from '../../../../test/support/receiver.ts';
import type { Notice } from './notices.ts';
import { MAX_QUEUED, MAX_STUCK_PER_HOUR, Notifier, type NotifyResult } from './notifier.ts';
import type { NotifyFormat } from './payload.ts';

const STARTED: Notice = { event: 'RolloutStarted', policy: 'default', version: '1.21.0', text: 'Started.' };

const started = (count: number) => Array.from({ length: count }, (_, index) => ({ ...STARTED, policy: `p${index}` }));

let receiver: Receiver;
let urlFile: string;

beforeEach(async () => {
  receiver = await startReceiver();
  urlFile = join(await mkdtemp(join(tmpdir(), 'brupop-notify-')), 'url');
  await writeFile(urlFile, receiver.url);
});

afterEach(async () => {
  receiver.close();
  await rm(join(urlFile, '..'), { recursive: true });
});

async function send(notices: Notice[], format: NotifyFormat = 'json', timeoutMs = 60_000) {
  let log = '';
  const results: NotifyResult[] = [];
  const notifier = new Notifier({
    urlFile,
    format,
    log: createLogger('controller', {}, { write: (line) => (log += line) }),
    onResult: (result) => results.push(result),
    delivery: { timeoutMs, retries: 2, firstRetryMs: 1 },
  });
  for (const notice of notices) notifier.send(notice);
  await notifier.idle();
  return { log, results };
}

test('plain JSON carries the fields', async () => {
  expect(await send([STARTED])).toEqual({ log: '', results: ['sent'] });
  expect(receiver.bodies).toEqual([{ format: 1, time: expect.stringMatching(/^\d{4}-.*Z$/), ...STARTED }]);
});

test('text from the cluster makes no mention, link or second line in Slack', async () => {
  await send([{ ...STARTED, text: '<!channel> @here\n<http://a.invalid|b> & *c*' }], 'slack');
  expect(receiver.bodies).toMatchObject([
    { text: '&lt;!channel&gt; @\u200bhere &lt;http://a.invalid|b&gt; &amp; *c*', mrkdwn: false },
  ]);
});

test('a URL saved with a byte order mark, quotes and CRLF works', async () => {
  await writeFile(urlFile, `\ufeff"${receiver.url}"\r\n`);
  expect((await send([STARTED])).results).toEqual(['sent']);
});

test('a busy receiver is asked again, and one that refuses is not', async () => {
  receiver.answers.push(503, 429, 200, 404);
  expect((await send(started(2))).results).toEqual(['sent', 'failed']);
  expect(receiver.bodies).toHaveLength(4);
});

test.each<[string, () => unknown]>([
  ['no answer in 50 ms', () => receiver.answers.push('hang', 'hang', 'hang')],
  ['does not hold an http or https URL', () => writeFile(urlFile, 'hooks.invalid/s3cret')],
  ['check the Secret and its key', () => rm(urlFile)],
])('the log says "%s" once, and never the URL', async (cause, arrange) => {
  await arrange();
  const { log, results } = await send([STARTED], 'json', 50);
  expect(results).toEqual(['failed']);
  expect(log.split(cause)).toHaveLength(2);
  expect(log).not.toMatch(/s3cret|127\.0\.0\.1/);
});

test('a full queue drops the oldest, but not a halt', async () => {
  const halted: Notice = { event: 'RolloutHalted', version: '1.21.0', reason: 'Unhealthy', text: 'Halted.' };
  const { results } = await send([STARTED, halted, ...started(MAX_QUEUED + 9)]);
  expect(results.filter((result) => result === 'dropped')).toHaveLength(10);
  expect(receiver.bodies).toHaveLength(MAX_QUEUED + 1);
  expect(receiver.bodies[1]).toMatchObject(halted);
});

test('a stuck node is reported once, and a stuck fleet only up to the hourly limit', async () => {
  const stuck = (index: number): Notice => ({ event: 'NodeStuck', node: `n${index}`, reason: 'Unhealthy', text: '' });
  await send([stuck(0), ...Array.from({ length: 5000 }, (_, index) => stuck(index))]);
  expect(receiver.bodies.map(({ node }) => node)).toEqual(
    Array.from({ length: MAX_STUCK_PER_HOUR }, (_, index) => `n${index}`),
  );
});

test('stragglers do not announce the same rollout again', async () => {
  await send([STARTED, STARTED, { ...STARTED, version: '1.22.0' }]);
  expect(receiver.bodies.map(({ version }) => version)).toEqual(['1.21.0', '1.22.0']);
});
