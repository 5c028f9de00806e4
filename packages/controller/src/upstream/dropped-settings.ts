import type { KubeClient } from '@brupop/kube/client';
import type { ControllerDefaults } from '@brupop/models/ledger';
import { loadBalancerWaitOf, scheduleOf, type UpstreamSettings, upstreamSettings } from './settings.ts';
import { readUpstreamTemplates } from './templates.ts';

/**
 * Only a safeguard that has gone altogether counts: another schedule or wait is somebody's decision. A lost
 * MAX_CONCURRENT_UPDATE falls back to one node, which harms nobody.
 */
export function explainDropped(upstream: UpstreamSettings, ours: ControllerDefaults): string | undefined {
  const dropped = [
    scheduleOf(ours) ? undefined : scheduleOf(upstream),
    ours.load_balancer_wait_ms > 0 ? undefined : loadBalancerWaitOf(upstream),
  ].filter((setting) => setting !== undefined);
  if (dropped.length === 0) return undefined;
  return (
    `this install drops ${dropped.join(' and ')}, which upstream ran with; ` +
    'restore with Helm values or `brupop manifests --from-cluster`, then `brupop resume`'
  );
}

/** The reason to start paused, if the switch from upstream has lost a setting that kept reboots harmless. */
export async function droppedSettings(
  client: KubeClient,
  namespace: string,
  defaults: ControllerDefaults,
): Promise<string | undefined> {
  return explainDropped(upstreamSettings(await readUpstreamTemplates(client, namespace)), defaults);
}
