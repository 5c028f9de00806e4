import { setImmediate } from 'node:timers/promises';
import type { Term } from '@brupop/kube/election';
import { Wakeup } from '@brupop/kube/wakeup';
import type { ControllerDefaults } from '@brupop/models/ledger';
import { LEDGER_NAME, nodeNameOf } from '@brupop/models/names';
import type { Shadow } from '@brupop/models/shadow';
import { sleep } from '@brupop/runtime/clock';
import { FailureLog } from '@brupop/runtime/failure-log';
import type { Fleet } from '../fleet/fleet.ts';
import { HistoryStore } from '../history/store.ts';
import type { ControllerMetrics } from '../metrics/metrics.ts';
import { abandonedRecord } from '../plan/attempt/spec.ts';
import { plan } from '../plan/plan.ts';
import { record } from './actions.ts';
import { Dispatcher } from './dispatcher.ts';
import { createLedger } from './ledger-writes.ts';
import { tasksOf } from './tasks.ts';
import type { Workbench } from './workbench.ts';

export interface LeadOptions extends Pick<Workbench, 'client' | 'log' | 'namespace' | 'watch' | 'announcer'> {
  podName: string;
  defaults: ControllerDefaults;
  metrics: ControllerMetrics;
}

// A plan's cost grows with the fleet, and so does the gap between plans. That keeps planning to a fixed share of a core.
const GAP_MS_PER_NODE = 0.1;
const NODES_WITHOUT_GAP = 50;
const BACKGROUND_GAP_MS_PER_NODE = 1;
/** Timers do not follow a wall clock that is set, or a machine that is suspended. */
const MAX_SLEEP_MS = 10 * 60_000;

/** Plans whenever something changes or a deadline comes, and has the plan carried out, until the term ends. */
export async function lead(options: LeadOptions, term: Term): Promise<void> {
  const { watch, defaults, metrics, log, podName } = options;
  const { signal } = term;
  const termStart = Date.now();
  const fleet = (): Fleet | undefined => {
    const { unbrokenSince, crdsOutdated } = watch;
    const ledger = watch.ledger.get(LEDGER_NAME);
    if (unbrokenSince === undefined || !ledger) return undefined;
    return watch.state.fleet(ledger, defaults, {
      leader: podName,
      upSince: Math.max(termStart, unbrokenSince),
      crdsOutdated,
    });
  };
  const bench: Workbench = { ...options, term, fleet, history: new HistoryStore(options.client, options.namespace) };

  const wakeup = new Wakeup();
  const dispatcher = new Dispatcher(log, signal, wakeup.call);
  const crdLog = new FailureLog(log, 'checking the CRDs');
  let disrupting = false;
  let backgroundTimer: NodeJS.Timeout | undefined;
  const onChange = (background: boolean): void => {
    if (!background || disrupting) wakeup.call();
    else backgroundTimer ??= setTimeout(wakeup.call, watch.state.nodes.size * BACKGROUND_GAP_MS_PER_NODE);
  };
  const onShadowGone = (shadow: Shadow): void => {
    const name = nodeNameOf(shadow.metadata.name);
    const abandoned = abandonedRecord(fleet(), name, shadow, Date.now());
    if (abandoned)
      record(bench, abandoned).catch((error: unknown) =>
        log.debug({ node: name, error }, 'an attempt went unrecorded'),
      );
  };

  /** Returns when to plan again if nothing happens. */
  const planOnce = (): number => {
    if (watch.crdsOutdated)
      crdLog.failed(`${watch.crdsOutdated} Apply the manifest, or upgrade the bottlerocket-shadow chart.`);
    else crdLog.succeeded();
    const input = fleet();
    if (!input) {
      const lacksLedger = watch.unbrokenSince !== undefined;
      dispatcher.submit(
        lacksLedger ? [{ key: 'ledger', lane: 'control', run: () => createLedger(bench, defaults) }] : [],
      );
      return Infinity;
    }
    const decided = plan(input, [...watch.policies.values()], Date.now());
    metrics.setPlan(decided, input);
    disrupting = Object.keys(input.ledger.data.slots).length > 0;
    forgetFinished(input, watch.state);
    if (decided.handOver) term.stepDown();
    else dispatcher.submit(tasksOf(bench, decided));
    return decided.wakeAt ?? Infinity;
  };

  watch.on('change', onChange).on('shadowGone', onShadowGone);
  try {
    while (!signal.aborted) {
      clearTimeout(backgroundTimer);
      backgroundTimer = undefined;
      const wakeAt = planOnce();
      const gapMs = (watch.state.nodes.size - NODES_WITHOUT_GAP) * GAP_MS_PER_NODE;
      await (gapMs > 0 ? sleep(gapMs, signal) : setImmediate());
      await wakeup.sleep(Math.min(wakeAt - Date.now(), MAX_SLEEP_MS), signal);
    }
  } finally {
    watch.off('change', onChange).off('shadowGone', onShadowGone);
    clearTimeout(backgroundTimer);
    term.stepDown();
    await dispatcher.drain();
  }
}

/** What we keep in memory about an attempt goes with its slot. */
function forgetFinished({ ledger }: Fleet, { evictions, jobErrors }: LeadOptions['watch']['state']): void {
  if (evictions.size === 0 && jobErrors.size === 0) return;
  const attempts = new Set(Object.values(ledger.data.slots).map(({ attempt }) => attempt));
  for (const [uid, { attempt }] of evictions) {
    if (!attempts.has(attempt)) evictions.delete(uid);
  }
  for (const job of jobErrors.keys()) {
    if (![...attempts].some((attempt) => job.endsWith(attempt))) jobErrors.delete(job);
  }
}
