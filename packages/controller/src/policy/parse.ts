import type { HookName, HookSource } from '@brupop/models/attempt';
import { parseDuration } from '@brupop/models/duration';
import { type ControllerDefaults, MAX_SLOTS } from '@brupop/models/ledger';
import { Annotation, DEFAULT_POLICY } from '@brupop/models/names';
import { DEFAULT_HAS_NO_SELECTOR, type Policy, PolicySpec } from '@brupop/models/policy';
import type { LabelSelector } from '@brupop/models/selector';
import { z } from 'zod';
import { HOUR } from './calendar.ts';
import { ALWAYS_OPEN, defaultSchedule, type DescribedSchedule, describedWindows } from './default-schedule.ts';
import { PolicyError } from './errors.ts';
import { parseFreeze } from './freezes.ts';
import { valuesInForce } from './in-force.ts';
import type { Gate, Rules } from './rules.ts';
import { parseTarget, parseVersion } from './target.ts';
import { timeoutsOf } from './timeouts.ts';
import { parseWindow } from './windows.ts';

/** What is needed of a policy, which may come from a file and never have been stored. */
export type PolicySource = Pick<Policy, 'spec'> & { metadata: Pick<Policy['metadata'], 'name' | 'annotations'> };

const DEFAULT_WAIT_FOR_MS = HOUR;

/** Collects mistakes instead of stopping at the first, so that the sound parts of a policy still hold. */
class Mistakes {
  readonly messages: string[] = [];

  add(path: string, message: string): void {
    this.messages.push(`${path}: ${message}`);
  }

  attempt<T>(path: string, parse: () => T): T | undefined {
    try {
      return parse();
    } catch (error) {
      if (!(error instanceof PolicyError)) throw error;
      this.add(path, error.message);
      return undefined;
    }
  }

  attemptEach<Item, T>(path: string, items: readonly Item[] | undefined, parse: (item: Item) => T): T[] {
    return (items ?? []).flatMap((item, index) => this.attempt(`${path}[${index}]`, () => parse(item)) ?? []);
  }
}

/** The API server has checked a stored policy, but not one from a file or from under another CRD. */
function soundFields(spec: unknown, mistakes: Mistakes): PolicySpec {
  const result = PolicySpec.safeParse(spec ?? {});
  if (result.success) return result.data;
  for (const { path, message } of result.error.issues) mistakes.add(z.core.toDotPath(['spec', ...path]), message);
  const broken = new Set(result.error.issues.map(({ path }) => path[0]));
  const sound = Object.entries(spec ?? {}).filter(([key]) => Object.hasOwn(PolicySpec.shape, key) && !broken.has(key));
  return Object.fromEntries(sound);
}

function milliseconds(duration: string | number | undefined, fallback = 0): number {
  return parseDuration(String(duration)) ?? fallback;
}

function isWord(value: string | number | undefined, word: string): boolean {
  return String(value).trim().toLowerCase() === word;
}

function parseBudget(value: string | number | undefined): Rules['maxUnavailable'] {
  if (value === undefined) return undefined;
  if (isWord(value, 'unlimited')) return { kind: 'count', count: MAX_SLOTS };
  const amount = Number.parseInt(String(value), 10);
  return String(value).includes('%')
    ? { kind: 'percent', percent: amount }
    : { kind: 'count', count: Math.min(amount, MAX_SLOTS) };
}

function parseGate({ url, query }: Gate): Gate {
  if (!URL.canParse(url)) throw new PolicyError('the url is not valid');
  return { url: url.trim(), query: query.trim() };
}

function pauseOf({ annotations }: PolicySource['metadata'], spec: PolicySpec): string | undefined {
  const note = annotations?.[Annotation.paused];
  if (note !== undefined && !isWord(note, 'false')) return note.trim() || 'it is annotated as paused';
  return spec.paused ? 'its spec sets paused' : undefined;
}

function selectorOf(name: string, { nodeSelector = {} }: PolicySpec, mistakes: Mistakes): LabelSelector {
  if (name !== DEFAULT_POLICY) return nodeSelector;
  if (nodeSelector.matchLabels ?? nodeSelector.matchExpressions)
    mistakes.add('spec.nodeSelector', DEFAULT_HAS_NO_SELECTOR);
  return {};
}

function scheduleOf(spec: PolicySpec, defaults: ControllerDefaults, mistakes: Mistakes): DescribedSchedule {
  if (spec.windows?.length) return describedWindows(mistakes.attemptEach('spec.windows', spec.windows, parseWindow));
  return mistakes.attempt("the controller's schedule", () => defaultSchedule(defaults)) ?? ALWAYS_OPEN;
}

function versionRules({ version = {} }: PolicySpec, mistakes: Mistakes): Rules['version'] {
  return {
    target: mistakes.attempt('spec.version.target', () => parseTarget(version.target ?? 'latest')) ?? {
      kind: 'latest',
    },
    allowDowngrade: version.allowDowngrade ?? false,
    minAgeMs: milliseconds(version.minAge),
    deny: new Set(mistakes.attemptEach('spec.version.deny', version.deny, parseVersion)),
    after: version.after,
    ignoreWaves: version.ignoreWaves ?? false,
  };
}

function drainRules({ drain = {} }: PolicySpec, defaults: ControllerDefaults): Rules['drain'] {
  const { waitFor } = drain;
  return {
    timeoutMs: milliseconds(drain.timeout, timeoutsOf(defaults).drain),
    loadBalancerWaitMs: milliseconds(drain.loadBalancerWait, defaults.load_balancer_wait_ms),
    barePods: isWord(drain.barePods, 'evict') ? 'Evict' : 'Postpone',
    noRoom: isWord(drain.noRoom, 'evict') ? 'Evict' : 'Postpone',
    postponeFor: drain.postponeFor,
    waitFor: waitFor && { selector: waitFor.selector, timeoutMs: milliseconds(waitFor.timeout, DEFAULT_WAIT_FOR_MS) },
  };
}

function hookRules({ hooks = {} }: PolicySpec, defaults: ControllerDefaults, mistakes: Mistakes): Rules['hooks'] {
  for (const [hook, source] of Object.entries(hooks) as [HookName, HookSource | undefined][]) {
    if (!source || defaults.hook_namespaces.includes(source.namespace)) continue;
    mistakes.add(
      `spec.hooks.${hook}.namespace`,
      `the controller may not run Jobs in ${source.namespace}; add it to the chart value hooks.namespaces`,
    );
  }
  return hooks;
}

/** Everything that can be told from one policy alone. */
export function parsePolicy(policy: PolicySource, defaults: ControllerDefaults): { rules: Rules; priority: number } {
  const { name } = policy.metadata;
  const mistakes = new Mistakes();
  const spec = soundFields(policy.spec, mistakes);
  const { canary, health = {} } = spec;
  const { schedule, description } = scheduleOf(spec, defaults, mistakes);
  const settings: Omit<Rules, 'inForce'> = {
    name,
    nodeSelector: selectorOf(name, spec, mistakes),
    paused: pauseOf(policy.metadata, spec),
    version: versionRules(spec, mistakes),
    maxUnavailable: parseBudget(spec.budget?.maxUnavailable),
    topologyKey: spec.budget?.topologyKey,
    canary: canary && { nodes: Number(canary.nodes ?? 1), soakMs: milliseconds(canary.soak) },
    schedule,
    freezes: mistakes.attemptEach('spec.freezes', spec.freezes, parseFreeze),
    minNodeAgeMs: milliseconds(spec.minNodeAge),
    drain: drainRules(spec, defaults),
    health: {
      timeoutMs: milliseconds(health.timeout, timeoutsOf(defaults).health),
      soakMs: milliseconds(health.soak),
      prometheus: mistakes.attemptEach('spec.health.prometheus', health.prometheus, parseGate),
    },
    hooks: hookRules(spec, defaults, mistakes),
    onFailure: isWord(spec.onFailure, 'rollback') ? 'RollBack' : 'Halt',
  };
  const error = mistakes.messages.join('; ') || undefined;
  const rules = { ...settings, error, inForce: valuesInForce(settings, description, defaults) };
  return { rules, priority: Number(spec.priority ?? 0) };
}
