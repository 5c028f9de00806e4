import { describe, expect, test } from '@jest/globals';
import { FailureLog } from './failure-log.ts';
import { createLogger } from './log.ts';

function capture(env: Record<string, string> = {}) {
  const lines: string[] = [];
  return { lines, log: createLogger('agent', env, { write: (line) => lines.push(line) }) };
}

const FORMATS = ['full', 'compact', 'pretty', 'json'];

describe('createLogger', () => {
  test.each([
    ['full', /^\S+Z {2}INFO agent: staged version=1\.2\.3 note="a b"\n$/],
    ['compact', /^\S+Z {2}INFO staged version=1\.2\.3 note="a b"\n$/],
    ['Pretty', /INFO agent: staged\n {4}version=1\.2\.3\n {4}note="a b"\n$/],
    ['json', /^\{"level":"info","time":"\S+Z","name":"agent","version":"1.2.3","note":"a b","msg":"staged"\}\n$/],
  ])('writes %s', (format, expected) => {
    const { log, lines } = capture({ LOGGING_FORMATTER: format });
    log.info({ version: '1.2.3', note: 'a b' }, 'staged');
    expect(lines).toEqual([expect.stringMatching(expected)]);
  });

  test('colours the level when asked', () => {
    const { log, lines } = capture({ LOGGING_ANSI_ENABLED: 'true' });
    log.warn('x');
    expect(lines[0]).toContain('\u001b[33m WARN\u001b[0m');
  });

  test.each([
    ['WARN', 'warn'],
    ['warn, kube=debug', 'warn'],
    ['agent=debug,error', 'debug'],
    ['agent::apiclient=trace', 'info'],
    ['warn,hyper', 'warn'],
    ['off', 'fatal'],
  ])('the filter %j means %s', (filter, level) => {
    expect(capture({ TRACING_FILTER_DIRECTIVE: filter }).log.level).toBe(level);
  });

  test.each(['loud', 'info,kube=loud'])('the filter %j is refused', (filter) => {
    expect(() => capture({ TRACING_FILTER_DIRECTIVE: filter })).toThrow(/TRACING_FILTER_DIRECTIVE.*one of trace/);
  });

  test.each(FORMATS)('quoted text cannot forge a line in %s', (format) => {
    const { log, lines } = capture({ LOGGING_FORMATTER: format });
    const text = 'a\nFORGED\r\u001b[2J\u0085\u2028\u202e';
    log.info({ value: text, [text]: 1 }, text);
    expect(lines[0]!.replaceAll('\n    ', ' ').trimEnd()).toMatch(/^[ -~]+$/);
  });

  test.each(FORMATS)('tokens and keys are redacted in %s', (format) => {
    const { log, lines } = capture({ LOGGING_FORMATTER: format });
    const key = ['-----BEGIN EC PRIVATE KEY-----', 'SECRET+/=', '-----END EC PRIVATE KEY-----', ''].join('\n');
    const error = new Error('sent Bearer SECRETSECRETSECRET');
    log.error({ token: 'SECRET', deep: { key }, err: error, kept: 'yes' }, 'got eyJhbGciOiJS.SECRET.SECRET back');
    expect(lines[0]).not.toContain('SECRET');
    expect(lines[0]).toMatch(/got \[redacted\] back/);
    expect(lines[0]).toMatch(/kept\W+yes/);
  });
});

describe('FailureLog', () => {
  test('logs each cause once, then the recovery, and then starts afresh', () => {
    const { log, lines } = capture();
    const outage = new FailureLog(log, 'watching');
    outage.succeeded();
    for (const cause of ['a', 'a', 'b', 'a']) outage.failed(new Error(cause));
    outage.succeeded();
    outage.succeeded();
    outage.failed('a');
    expect(lines.map((line) => line.split('agent: ')[1]!.trim())).toEqual([
      'watching failed error=a',
      'watching failed error=b',
      'watching works again failures=4',
      'watching failed error=a',
    ]);
  });

  test('errors that all differ do not flood', () => {
    const { log, lines } = capture();
    const outage = new FailureLog(log, 'watching');
    for (let port = 0; port < 1000; port++) outage.failed(`port ${port}`);
    expect(lines).toHaveLength(5);
  });
});
