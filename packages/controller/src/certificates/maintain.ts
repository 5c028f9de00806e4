import type { KubeClient } from '@brupop/kube/client';
import { isConflict } from '@brupop/kube/errors';
import { Wakeup } from '@brupop/kube/wakeup';
import { backoffMs } from '@brupop/runtime/backoff';
import { sleep } from '@brupop/runtime/clock';
import { FailureLog } from '@brupop/runtime/failure-log';
import type { Logger } from '@brupop/runtime/log';
import { authorityFiles, bundleOf, bundleText, holdingsOf, servingFiles, servingName } from './holdings.ts';
import { CertificateObjects, type Snapshot } from './objects.ts';
import { type Plan, planMirror, planRotation, type Step } from './rotation.ts';
import { type CertificateSettings, DEFAULT_LIFETIMES, type Lifetimes } from './settings.ts';

export interface CertificateOptions extends Partial<Lifetimes>, Pick<CertificateSettings, 'source'> {
  client: KubeClient;
  logger: Logger;
  namespace: string;
  onExpiry?: (which: 'ca' | 'serving', epochMs: number) => void;
  /** Asked right before each step. */
  mayWrite?: () => boolean;
}

type Options = CertificateOptions & Lifetimes;

const DONE: Record<Step['kind'], string> = {
  createAuthority: 'created a CA',
  storeAuthorities: 'recorded the progress of a CA rotation',
  publishToAgents: 'published the CA bundle to the agents',
  publishToWebhook: 'published the CA bundle to the CRD',
  issue: 'issued a serving certificate',
};

/** More rounds of writes than this without a pause mean that something undoes them. */
const ROUNDS_AT_FULL_SPEED = 12;
const PAUSE_MS = 1000;
const BACKOFF = { firstMs: 200, maxMs: 60_000 };

/** Timers do not follow a wall clock that is set, or a machine that is suspended. */
const MAX_SLEEP_MS = 60 * 60_000;

/** Keeps the CA, the serving certificate and both bundles right until `signal` aborts. For the leader only. */
export async function maintainCertificates(given: CertificateOptions, signal: AbortSignal): Promise<void> {
  const { caLifetimeMs = DEFAULT_LIFETIMES.caLifetimeMs, lifetimeMs = DEFAULT_LIFETIMES.lifetimeMs } = given;
  const options: Options = { ...given, caLifetimeMs, lifetimeMs };
  const wakeup = new Wakeup();
  const objects = new CertificateObjects({ ...options, onChange: wakeup.call }, options.source === 'cert-manager');
  const failureLog = new FailureLog(options.logger, 'maintaining certificates');
  const watching = objects.watch(signal);

  let rounds = 0;
  while (!signal.aborted) {
    const snapshot = objects.snapshot(signal);
    const { steps, wakeAt } = objects.current ? plan(snapshot, options) : { steps: [], wakeAt: Infinity };
    if (steps.length === 0) {
      const idleSince = performance.now();
      await wakeup.sleep(Math.min(wakeAt - Date.now(), MAX_SLEEP_MS), signal);
      if (performance.now() - idleSince > PAUSE_MS) rounds = 0;
      continue;
    }

    const quiet = ++rounds > ROUNDS_AT_FULL_SPEED;
    const failures = await takeAll(steps, snapshot, options, quiet);
    for (const error of failures) if (!isRoutine(error, signal)) failureLog.failed(error);
    if (quiet && failures.length === 0) failureLog.failed('something else keeps changing the certificate objects');
    else if (failures.length === 0) failureLog.succeeded();
    if (quiet || failures.length > 0) await sleep(backoffMs(Math.max(1, failureLog.failures), BACKOFF), signal);
  }
  await watching;
}

function isRoutine(error: unknown, signal: AbortSignal): boolean {
  return signal.aborted || isConflict(error);
}

function plan({ files }: Snapshot, options: Options): Plan {
  const holdings = holdingsOf(files, options.namespace);
  const ca = holdings.authorities?.current ?? holdings.serving?.issuer;
  if (ca) options.onExpiry?.('ca', ca.notAfter);
  if (holdings.serving) options.onExpiry?.('serving', holdings.serving.notAfter);
  return options.source === 'controller'
    ? planRotation(holdings, options, Date.now())
    : planMirror(holdings, bundleOf(files.serving?.['ca.crt']), Date.now());
}

/** One that fails does not hold up the others. Returns the failures. */
async function takeAll(steps: Step[], snapshot: Snapshot, options: Options, quiet: boolean): Promise<unknown[]> {
  const failures: unknown[] = [];
  for (const step of steps) {
    try {
      if (options.mayWrite?.() === false) throw new Error('this process no longer leads');
      await take(step, snapshot, options);
      options.logger[quiet ? 'debug' : 'info'](DONE[step.kind]);
    } catch (error) {
      failures.push(error);
    }
  }
  return failures;
}

async function take(step: Step, snapshot: Snapshot, options: Options): Promise<void> {
  switch (step.kind) {
    case 'createAuthority': {
      // Loaded on demand: it is large, and most processes never sign anything.
      const { createAuthority } = await import('./issue.ts');
      const current = await createAuthority(options.caLifetimeMs, Date.now());
      return snapshot.writeCa(authorityFiles({ current, previous: step.previous }));
    }
    case 'issue': {
      const { issueServing } = await import('./issue.ts');
      const issued = await issueServing(step.signer, [servingName(options.namespace)], options.lifetimeMs, Date.now());
      return snapshot.writeServing(servingFiles(issued, step.signer));
    }
    case 'storeAuthorities':
      return snapshot.writeCa(authorityFiles(step.authorities));
    case 'publishToAgents':
      return snapshot.writeAgentBundle(bundleText(step.bundle));
    case 'publishToWebhook':
      return snapshot.writeWebhookBundle(bundleText(step.bundle));
  }
}
