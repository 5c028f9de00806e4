import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readHistory } from '@brupop/controller/history/read';
import { shellQuote } from '@brupop/sandbox/files';
import type { Sandbox } from '@brupop/sandbox/sandbox';
import { followSnapshots } from '../cluster/follow.ts';
import { CliError, ExitCode } from '../errors.ts';
import { fleetHistoryView } from '../history/view.ts';
import { withSandbox } from '../sandbox/session.ts';
import { StatusDisplay } from '../status/display.ts';
import { summarize } from '../status/summary.ts';
import { paragraph } from '../terminal/layout.ts';
import { type Tone, toned } from '../terminal/line.ts';
import { roughly } from '../terminal/phrases.ts';
import { print, say, screenWidth, warn } from '../terminal/print.ts';
import { BAD_RELEASE, FROM, GOOD_RELEASE, NEXT, NODES, type Story, TO } from './stories.ts';
import { WEB_REPLICAS, WORKLOADS } from './workloads.ts';

export interface DemoFlags {
  badRelease?: boolean;
  keep?: boolean;
}

/** Long enough to watch. Real hosts take a minute or two. */
const DURATIONS = { download: 1500, reboot: 2000 };
const DEADLINE_MS = 5 * 60_000;

function announce(tone: Tone, text: string): void {
  print(paragraph(toned(tone, text), screenWidth()));
}

async function deployWorkloads(sandbox: Sandbox, story: Story): Promise<void> {
  announce('dim', `Starting a web service of ${WEB_REPLICAS} pods, with a PodDisruptionBudget`);
  await sandbox.apply([...story.policies, ...WORKLOADS]);
  await sandbox.kubectl(['wait', 'pdb/web', `--for=jsonpath={.status.currentHealthy}=${WEB_REPLICAS}`, '--timeout=2m']);
  await sandbox.kubectl(['rollout', 'status', 'daemonset/log-shipper', '--timeout=2m']);
}

async function showRollout(sandbox: Sandbox, story: Story, ended: AbortSignal): Promise<void> {
  const connection = { client: sandbox.client, namespace: sandbox.namespace, context: 'the sandbox' };
  const display = new StatusDisplay();
  const deadline = AbortSignal.timeout(DEADLINE_MS);
  for await (const snapshot of followSnapshots(connection, AbortSignal.any([ended, deadline]))) {
    const now = Date.now();
    const summary = summarize(snapshot, now);
    display.show(summary, now);
    if (story.isOver(summary)) break;
  }
  ended.throwIfAborted();
  display.settle();
  if (deadline.aborted) throw new CliError(`The rollout did not finish in ${roughly(DEADLINE_MS)}.`);
}

async function tell(sandbox: Sandbox, story: Story, ended: AbortSignal): Promise<void> {
  await deployWorkloads(sandbox, story);
  print(['']);
  announce('bold', story.opening);
  print(['']);
  const released = Date.now();
  sandbox.release(TO, { fault: story.fault });
  await showRollout(sandbox, story, ended);
  const took = roughly(Date.now() - released);

  const { records } = await readHistory(sandbox.client, sandbox.namespace);
  const rebooted = records.filter((record) => record.outcome !== 'Cancelled');
  if (rebooted.length > 0) print([...fleetHistoryView(rebooted, rebooted.length, screenWidth()), '']);

  const boots = sandbox.hostRecords.filter(({ event, time }) => event === 'boot' && time >= released);
  const byNode = [...sandbox.kubelets.nodes.keys()].map((name) =>
    boots.filter(({ node }) => node === name).map(({ version }) => version),
  );
  const outcome = story.outcome(byNode);
  if (outcome === undefined) {
    const seen = boots.map(({ node, version }) => `${node} booted ${version}`).join(', ');
    throw new CliError(`The rollout did not go as it should: ${seen || 'no node rebooted'}.`);
  }
  announce('good', `${outcome} It took ${took}.`);
}

function invite({ files, namespace }: Sandbox): void {
  // After `npm start` there is no `brupop` on the PATH.
  const brupop = process.env.npm_command ? 'npx brupop' : 'brupop';
  print([
    '',
    'The cluster runs until Ctrl-C. Try these in another terminal:',
    '',
    `  export KUBECONFIG=${shellQuote(files.kubeconfig)}`,
    `  ${shellQuote(files.kubectl)} get brs -n ${namespace}`,
    `  ${shellQuote(files.kubectl)} get brp`,
    `  ${brupop} sandbox release ${NEXT} --dir ${shellQuote(files.dir)}`,
    `  ${brupop} status --watch`,
    `  ${brupop} why node-3`,
    '',
  ]);
}

export async function runDemo({ badRelease, keep }: DemoFlags): Promise<void> {
  const story = badRelease ? BAD_RELEASE : GOOD_RELEASE;
  say(`A real Kubernetes control plane, the real operator, and ${NODES} simulated nodes.`);
  const dir = await mkdtemp(join(tmpdir(), 'brupop-demo-'));
  const progress = (message: string): void => announce('dim', message);
  const options = { dir, nodes: NODES, from: FROM, durations: DURATIONS, values: story.values, progress };

  const run = { finished: false };
  try {
    await withSandbox(options, async (sandbox, ended) => {
      await tell(sandbox, story, ended);
      run.finished = true;
      if (!keep) return;
      invite(sandbox);
      if (!ended.aborted) await once(ended, 'abort');
    });
  } catch (error) {
    warn(`The logs are kept in ${dir}`);
    throw error;
  }
  await rm(dir, { recursive: true, force: true });

  if (!run.finished) {
    process.exitCode = ExitCode.interrupted;
    say('', 'Interrupted. The cluster is gone.');
    return;
  }
  announce('good', 'The referee, which watched from outside, saw no promise broken.');
  if (!keep)
    say(`The cluster is gone. To explore one, add --keep${badRelease ? '' : '; to see a halt, --bad-release'}.`);
}
