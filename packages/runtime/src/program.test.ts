import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { buildSync } from 'esbuild';

function run(main: string, env: Record<string, string> = {}) {
  const contents = `import { runProgram } from './program.ts'; runProgram('demo', async ({ signal }) => { ${main} });`;
  const stdin = { contents, resolveDir: fileURLToPath(new URL('.', import.meta.url)) };
  const input = buildSync({ stdin, bundle: true, platform: 'node', write: false }).outputFiles[0]!.text;
  const { status, stdout } = spawnSync(process.execPath, { input, env, encoding: 'utf8' });
  return { status, lines: stdout.trimEnd().split('\n') };
}

test('SIGTERM aborts the signal, and is a clean exit', () => {
  const main = `process.kill(process.pid); await require('node:timers/promises').setTimeout(1e9, 0, { signal });`;
  expect(run(main)).toEqual({ status: 0, lines: [expect.stringContaining('stopping signal=SIGTERM')] });
});

test('a crash anywhere logs its cause, even with logging off', () => {
  const main = `setImmediate(() => { throw new Error('a', { cause: 'b' }); }); await new Promise(() => {});`;
  const lines = [expect.stringMatching(/FATAL demo: a: b stack=/)];
  expect(run(main, { TRACING_FILTER_DIRECTIVE: 'off' })).toEqual({ status: 1, lines });
});

test('a bad setting is one line', () => {
  const lines = [expect.stringMatching(/LOGGING_FORMATTER is "xml": it must be one of full, compact, pretty, json$/)];
  expect(run('', { LOGGING_FORMATTER: 'xml' })).toEqual({ status: 1, lines });
});
