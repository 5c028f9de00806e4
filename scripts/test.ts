import { spawnSync } from 'node:child_process';
import { errorText } from '@brupop/runtime/errors';
import { kubernetesTools, nodeBinary, tool } from '@brupop/sandbox/tools/tools';

/** Each end-to-end file runs a control plane of its own, which keeps most of a core busy. */
const WORKERS = 3;

function npmRun(...args: string[]): void {
  const { status } = spawnSync('npm', ['run', '--silent', ...args], { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

npmRun('build');

// Before the tests, so that a slow download does not count against their time limits.
try {
  const options = { progress: console.log };
  await kubernetesTools(options);
  await nodeBinary(options);
  for (const name of ['helm', 'prometheus', 'actionlint'] as const) await tool(name, options);
} catch (error) {
  console.error(errorText(error));
  process.exit(1);
}

// Jest starts the files that took longest last time first, or on a first run the largest.
npmRun('jest', '--', '--ignoreProjects', 'package', 'nodes', `--maxWorkers=${WORKERS}`, ...process.argv.slice(2));
