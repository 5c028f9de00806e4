import { Component } from '@brupop/models/names';
import type { Context } from '../context.ts';

/** Since when an agent could have been heard and the cluster seen. Infinity while no apiserver is ready. */
function listeningSince({ fleet }: Context): number {
  const apiservers = fleet.podsByComponent.get(Component.apiserver).filter((pod) => pod.ready);
  return Math.max(fleet.operator.upSince, Math.min(...apiservers.map((pod) => pod.readySince)));
}

/** A deadline that blames somebody. An outage of the operator itself proves nothing, so it puts the deadline off. */
export function isOverdue(context: Context, since: string, timeoutMs: number): boolean {
  const grace = Math.min(timeoutMs, context.timeouts.settle);
  return context.reached(Math.max(Date.parse(since) + timeoutMs, listeningSince(context) + grace));
}
