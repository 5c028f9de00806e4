import { formatDuration } from '@brupop/models/duration';
import { type ControllerDefaults, MAX_SLOTS } from '@brupop/models/ledger';
import { timestamp } from '@brupop/models/primitives';
import type { LabelSelector } from '@brupop/models/selector';
import type { Rules, VersionTarget } from './rules.ts';

type Settings = Omit<Rules, 'inForce'>;

function describeSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const terms = [
    ...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`),
    ...matchExpressions.map(
      ({ key, operator, values }) => `${key} ${operator}${values?.length ? ` (${values.join(',')})` : ''}`,
    ),
  ];
  return terms.join(', ') || 'all';
}

function describeTarget(target: VersionTarget): string {
  if (target.kind === 'latest') return 'latest';
  return target.kind === 'exact' ? target.version : target.range;
}

function describeBudget({ maxUnavailable }: Settings, defaults: ControllerDefaults): string {
  if (maxUnavailable?.kind === 'percent') return `${maxUnavailable.percent}%`;
  const count = maxUnavailable?.count ?? defaults.max_concurrent;
  return `${count === MAX_SLOTS ? 'unlimited' : count}${maxUnavailable ? '' : ' (shared)'}`;
}

/** Each value as the controller understood it, by its path in `spec`. What is off and has no value is left out. */
export function valuesInForce(rules: Settings, windows: string, defaults: ControllerDefaults): Record<string, string> {
  const { version, canary, drain, health, hooks } = rules;
  const values: Record<string, string | undefined> = {
    paused: String(rules.paused !== undefined),
    'version.target': describeTarget(version.target),
    'version.allowDowngrade': String(version.allowDowngrade),
    'version.minAge': formatDuration(version.minAgeMs),
    'version.deny': [...version.deny].join(', '),
    'version.after': version.after,
    'version.ignoreWaves': String(version.ignoreWaves),
    'budget.maxUnavailable': describeBudget(rules, defaults),
    'budget.topologyKey': rules.topologyKey,
    'canary.nodes': canary && String(canary.nodes),
    'canary.soak': canary && formatDuration(canary.soakMs),
    windows,
    freezes: rules.freezes.map(({ from, until }) => `${timestamp(from)} to ${timestamp(until)}`).join('; '),
    minNodeAge: formatDuration(rules.minNodeAgeMs),
    'drain.timeout': formatDuration(drain.timeoutMs),
    'drain.loadBalancerWait': formatDuration(drain.loadBalancerWaitMs),
    'drain.barePods': drain.barePods,
    'drain.noRoom': drain.noRoom,
    'drain.postponeFor': drain.postponeFor && describeSelector(drain.postponeFor),
    'drain.waitFor.selector': drain.waitFor && describeSelector(drain.waitFor.selector),
    'drain.waitFor.timeout': drain.waitFor && formatDuration(drain.waitFor.timeoutMs),
    'health.timeout': formatDuration(health.timeoutMs),
    'health.soak': formatDuration(health.soakMs),
    // Not the URLs, which may hold passwords.
    'health.prometheus': health.prometheus.map(({ query }) => query).join('; '),
    'hooks.beforeDrain': hooks.beforeDrain && `${hooks.beforeDrain.namespace}/${hooks.beforeDrain.cronJob}`,
    'hooks.afterReboot': hooks.afterReboot && `${hooks.afterReboot.namespace}/${hooks.afterReboot.cronJob}`,
    onFailure: rules.onFailure,
  };
  return Object.fromEntries(Object.entries(values).filter((entry): entry is [string, string] => Boolean(entry[1])));
}
