import type { Fleet } from '@brupop/controller/fleet/fleet';
import { readFleet } from '@brupop/controller/fleet/read';
import { plan } from '@brupop/controller/plan/plan';
import type { Plan } from '@brupop/controller/plan/types';
import { readControllerDefaults } from '@brupop/controller/policy/defaults';
import { INDIRECT, upstreamSettings } from '@brupop/controller/upstream/settings';
import { readUpstreamTemplates } from '@brupop/controller/upstream/templates';
import type { ControllerDefaults } from '@brupop/models/ledger';
import type { Policy } from '@brupop/models/policy';
import type { Connection } from '../cluster/connect.ts';
import { notInNamespace, readLeader } from '../cluster/snapshot.ts';
import { NO_LEADER } from '../status/view.ts';
import { warn } from '../terminal/print.ts';
import { withAttemptsEnded, withOpenGates, withOurAgents } from './suppose.ts';

export interface PreviewInput {
  fleet: Fleet;
  policies: readonly Policy[];
  controllerLeads: boolean;
}

async function upstreamDefaults({ client, namespace }: Connection): Promise<ControllerDefaults> {
  const settings = upstreamSettings(await readUpstreamTemplates(client, namespace));
  const variables = Object.entries({
    MAX_CONCURRENT_UPDATE: settings.maxConcurrent,
    SCHEDULER_CRON_EXPRESSION: settings.cron,
    UPDATE_WINDOW_START: settings.window?.start,
    UPDATE_WINDOW_STOP: settings.window?.stop,
    EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC: settings.loadBalancerWait,
  });
  for (const [name, value] of variables) {
    if (value === INDIRECT) warn(`Upstream's ${name} cannot be read ${INDIRECT}, so this assumes the default.`);
  }
  return readControllerDefaults(Object.fromEntries(variables.filter(([, value]) => value !== INDIRECT)));
}

/** The planner's input. Where only upstream has run, it is as it would be just after the switch. */
export async function readPreviewInput(connection: Connection): Promise<PreviewInput> {
  const [{ fleet, policies }, leader] = await Promise.all([
    readFleet(connection.client, connection.namespace),
    readLeader(connection),
  ]);
  if (fleet.ledger.data.defaults) {
    if (!leader) warn(NO_LEADER);
    return { fleet, policies, controllerLeads: leader !== undefined };
  }
  if (fleet.shadows.size === 0) throw notInNamespace(connection);
  warn("This cluster still runs upstream. This is what would happen after the switch, with upstream's settings.");
  const defaults = await upstreamDefaults(connection);
  return { fleet: { ...withOurAgents(fleet), defaults }, policies, controllerLeads: false };
}

export function previewPlan({ fleet, policies }: PreviewInput, now: number): Plan {
  const supposed = withOpenGates(fleet, policies, now);
  const first = plan(supposed, policies, now);
  const settled = withAttemptsEnded(supposed, first);
  return settled === supposed ? first : plan(settled, policies, now);
}
