import { Election, type Term } from '@brupop/kube/election';
import { EventRecorder } from '@brupop/kube/events';
import { inClusterClient } from '@brupop/kube/in-cluster';
import { FieldManager, LEADER_LEASE } from '@brupop/models/names';
import { sleep } from '@brupop/runtime/clock';
import { runProgram } from '@brupop/runtime/program';
import { maintainCertificates } from './certificates/maintain.ts';
import { Announcer } from './events/announcer.ts';
import { HeadStart } from './fleet/head-start.ts';
import { FleetWatch } from './fleet/watch.ts';
import { lead } from './leader/lead.ts';
import { ControllerMetrics } from './metrics/metrics.ts';
import { serveMetrics } from './metrics/server.ts';
import { Notifier } from './notify/notifier.ts';
import { readControllerSettings } from './settings.ts';

/** How long the last Events and notifications may delay the exit. The Lease is released before. */
const FLUSH_MS = 1500;

runProgram('controller', async ({ log, signal, env }) => {
  const { defaults, certificates, namespace, podName, podUid, leaseMs, listen, notify } = readControllerSettings(env);
  const client = inClusterClient(env, FieldManager.controller);
  const metrics = new ControllerMetrics();
  const events = new EventRecorder({ client, logger: log, component: 'brupop' });
  const notifier = notify && new Notifier({ ...notify, log, onResult: (result) => metrics.recordNotification(result) });
  const announcer = new Announcer({ log, events, metrics, notifier });
  const election = new Election({
    client,
    logger: log,
    namespace,
    name: LEADER_LEASE,
    identity: `${podName}_${podUid}`,
    leaseMs,
  });
  const headStart = new HeadStart(() => election.heldSince);
  signal.addEventListener('abort', headStart.end);
  const watch = new FleetWatch({ client, logger: log, namespace, defaults, beforeNextPage: headStart.wait });

  const serveTerm = async (term: Term): Promise<void> => {
    headStart.end();
    metrics.setLeader(true);
    const onExpiry = (which: 'ca' | 'serving', epochMs: number): void => metrics.setCertificateExpiry(which, epochMs);
    const upkeep = maintainCertificates(
      { ...certificates, client, namespace, logger: log, onExpiry, mayWrite: term.isValid },
      term.signal,
    );
    try {
      await lead({ client, log, namespace, watch, announcer, podName, defaults, metrics }, term);
    } finally {
      await upkeep;
      metrics.setLeader(false);
    }
  };

  // Without its CRDs the fleet never syncs, and the pod still has to be reachable to say so.
  const isReady = (): boolean => election.synced && (watch.synced || watch.crdsOutdated !== undefined);
  const server = await serveMetrics({ registry: metrics.registry, ...listen, isReady });
  await Promise.all([watch.run(signal), election.run(serveTerm, signal)]);
  await Promise.all([server.close(), events.flush(FLUSH_MS), Promise.race([notifier?.idle(), sleep(FLUSH_MS)])]);
});
