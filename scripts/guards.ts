// Shows that the tests can fail: takes each main guard out of a copy of the source, and expects a test to notice.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

interface Guard {
  name: string;
  /** Each `from` has to occur exactly once in its file, so that a guard that has moved is not silently kept. */
  edits: { file: string; from: string; to: string }[];
  test: string;
  /** What the failure has to say. A test that fails for another reason proves nothing. */
  expected: RegExp;
}

const SIMULATION = 'test/simulation/histories.test.ts';
/** More than `npm test` plays, since some guards matter only in rare races. */
const ENV = { ...process.env, HISTORIES_PER_SEED: '500' };
const PLAN = 'packages/controller/src/plan';

const GUARDS: Guard[] = [
  {
    name: 'permit: the agent waits for one, and the apiserver checks it',
    edits: [
      {
        file: 'packages/agent/src/logic/live.ts',
        from: 'if (order && permit?.attempt === order.attempt) {\n    agent.wanted = () => shadow.orders.permit?.attempt === order.attempt;',
        to: 'if (order && isStaged(agent, order)) {',
      },
      { file: 'packages/apiserver/src/decide/claim.ts', from: '!isPermitted(shadow, request)', to: 'false' },
    ],
    test: SIMULATION,
    expected: /promise 1: .* without a permit/,
  },
  {
    name: 'permit: it is written only for a drained node',
    edits: [
      { file: `${PLAN}/attempt/draining.ts`, from: 'if (!first) return finishDrain', to: 'return finishDrain' },
      { file: `${PLAN}/permit.ts`, from: 'podsLeaving(context, pods, attempt).pods.length === 0', to: 'true' },
    ],
    test: SIMULATION,
    expected: /promise 1: .* was given a permit while it ran/,
  },
  {
    name: 'claim: the agent reboots only once its claim is stored',
    edits: [
      {
        file: 'packages/agent/src/logic/reboot.ts',
        from: 'if (yield* recordRebootRequest(agent, attempt)) yield* sendReboot',
        to: 'if ((yield* recordRebootRequest(agent, attempt)) || true) yield* sendReboot',
      },
    ],
    test: 'test/unit/agent/reboot.test.ts',
    expected: /● a claim › that is lost with its shadow/,
  },
  {
    name: 'claim: an open one keeps the cordon and the slot',
    edits: [
      {
        file: `${PLAN}/attempt/rebooting.ts`,
        from: 'if (claim) return awaitReturn',
        to: 'if (false) return awaitReturn',
      },
      { file: `${PLAN}/attempt/ending.ts`, from: "if (claim.stage === 'Released') return false;", to: 'return false;' },
    ],
    test: SIMULATION,
    expected: /promise [12]: /,
  },
  {
    name: 'ledger compare-and-swap',
    edits: [
      {
        file: 'packages/controller/src/leader/ledger-writes.ts',
        from: '{ resourceVersion: before.resourceVersion,',
        to: '{',
      },
    ],
    test: SIMULATION,
    expected: /promise 2: /,
  },
  {
    name: 'mark ownership',
    edits: [
      {
        file: `${PLAN}/marks.ts`,
        from: 'if (isCordonedByUs(node)) patch.spec',
        to: 'if (node.unschedulable) patch.spec',
      },
    ],
    test: SIMULATION,
    expected: /promise 4: an administrator's cordon/,
  },
  {
    name: 'halt',
    edits: [{ file: `${PLAN}/ledger/releases.ts`, from: 'context.ledger.halts[version] ??=', to: 'void' }],
    test: SIMULATION,
    expected: /promise 6: /,
  },
];

/** Third-party packages are linked. Our own are linked to the copy, or imports by name would reach the original. */
function copySource(): string {
  const copy = mkdtempSync(join(tmpdir(), 'brupop-guards-'));
  for (const path of ['packages', 'test', 'package.json', 'jest.config.json', 'tsconfig.json']) {
    cpSync(path, join(copy, path), { recursive: true });
  }
  mkdirSync(join(copy, 'node_modules/@brupop'), { recursive: true });
  for (const name of readdirSync('node_modules').filter((entry) => entry !== '@brupop')) {
    symlinkSync(resolve('node_modules', name), join(copy, 'node_modules', name));
  }
  for (const name of readdirSync('packages')) {
    symlinkSync(join(copy, 'packages', name), join(copy, 'node_modules/@brupop', name));
  }
  return copy;
}

function remove({ name, edits }: Guard, copy: string): void {
  for (const { file, from, to } of edits) {
    const pieces = readFileSync(join(copy, file), 'utf8').split(from);
    if (pieces.length !== 2) throw new Error(`${name}: ${file} has "${from}" ${pieces.length - 1} times, not once`);
    writeFileSync(join(copy, file), pieces.join(to));
  }
}

function restore({ edits }: Guard, copy: string): void {
  for (const { file } of edits) cpSync(file, join(copy, file));
}

/** What the test printed, if it failed. */
function failureOf(test: string, copy: string): string | undefined {
  const { status, stderr } = spawnSync('npm', ['run', '--silent', 'jest', '--', test], {
    cwd: copy,
    env: ENV,
    encoding: 'utf8',
  });
  return status === 0 ? undefined : stderr;
}

function isCaught(guard: Guard, copy: string): boolean {
  remove(guard, copy);
  const failure = failureOf(guard.test, copy);
  restore(guard, copy);
  const evidence = failure?.split('\n').find((line) => guard.expected.test(line));
  if (evidence) console.log(`caught  ${guard.name}: ${evidence.trim()}`);
  else console.log(`MISSED  ${guard.name}: ${guard.test} ${failure ? `failed otherwise:\n${failure}` : 'passed'}`);
  return evidence !== undefined;
}

const wanted = process.argv.slice(2);
const guards = GUARDS.filter(({ name }) => wanted.length === 0 || wanted.some((word) => name.includes(word)));
if (guards.length === 0) throw new Error(`No such guard. There are: ${GUARDS.map(({ name }) => name).join('; ')}`);

const copy = copySource();
try {
  for (const test of new Set(guards.map((guard) => guard.test))) {
    const failure = failureOf(test, copy);
    if (failure) throw new Error(`${test} fails with every guard in place:\n${failure}`);
  }
  if (guards.filter((guard) => !isCaught(guard, copy)).length > 0) process.exitCode = 1;
} finally {
  rmSync(copy, { recursive: true });
}
