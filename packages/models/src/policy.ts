import { z } from 'zod';
import { DEFAULT_POLICY } from './names.ts';
import {
  type CelRule,
  choice,
  Days,
  Duration,
  LabelKey,
  Moment,
  numberOrText,
  ObjectName,
  PositiveDuration,
  Selector,
  text,
  TimeOfDay,
  validations,
} from './policy-fields.ts';
import type { PolicyStatus } from './policy-status.ts';
import type { Metadata } from './primitives.ts';

const VersionRules = z.strictObject({
  target: text(
    /^ *(latest *$|[<>=~^ ]*v?[0-9*x][-0-9a-z.*+^~<>=|, ]*$)/i,
    'must be latest, a version such as 1.31.0, or a range such as ~1.31',
    128,
  )
    .optional()
    .describe('`latest` (the default), a version such as `1.31.0`, or a range such as `~1.31` or `>=1.30 <1.33`.'),
  allowDowngrade: z
    .boolean()
    .optional()
    .describe(
      'Let nodes above the target go down to it. A release that Bottlerocket recalls is left either way. Default: false.',
    ),
  minAge: Duration.optional().describe(
    'How long ago the node, or two others, must first have been offered a release. Default: `0s`.',
  ),
  deny: z
    .array(text(/^ *v?\d{1,9}\.\d{1,9}\.\d{1,9}([-+][-+.0-9a-z]+)? *$/i, 'must be a whole version such as 1.26.0'))
    .max(256)
    .optional()
    .describe('Versions never to install, even if already staged.'),
  after: ObjectName.optional().describe(
    'Another policy that goes first. A release waits until that policy has a success with it, no halt and no eligible node left.',
  ),
  ignoreWaves: z
    .boolean()
    .optional()
    .describe("Install a release before Bottlerocket's waves have reached the host. Default: false."),
});

const Budget = z.strictObject({
  maxUnavailable: numberOrText(
    /^ *([1-9]\d{0,8}|([1-9]\d?|100) ?%|unlimited) *$/i,
    'self >= 1 && self < 1000000000',
    'must be a count from 1, a percentage from 1% to 100%, or unlimited; to stop updates, set paused',
  )
    .optional()
    .describe(
      "How many of the policy's nodes may be disrupted at once: a count, `unlimited`, or a percentage, rounded down but at least 1. Default: share the `max_concurrent_updates` budget with other policies.",
    ),
  topologyKey: LabelKey.optional().describe('A node label. All nodes disrupted at one moment share one value of it.'),
});

const Canary = z.strictObject({
  nodes: numberOrText(/^ *[1-9]\d{0,8} *$/, 'self >= 1 && self < 1000000000', 'must be a count from 1')
    .optional()
    .describe('How many nodes get a release before the rest. Default: 1.'),
  soak: Duration.optional().describe('How long the rest wait after the last canary has succeeded. Default: `0s`.'),
});

const START_NEEDS_DURATION = 'a window with a start needs a duration, such as 6h';

const Window = z
  .strictObject({
    days: z
      .array(Days)
      .min(1)
      .max(14)
      .optional()
      .describe('The days on which the window opens, such as `Sat`, `sunday` or `Mon-Fri`. Default: every day.'),
    start: TimeOfDay.optional().describe('When it opens, on the 24-hour clock. Default: `0:00`.'),
    duration: PositiveDuration.optional().describe(
      'How long it stays open, 7 days at most. Required with `start`; otherwise the default is the whole day.',
    ),
    timeZone: z.string().max(64).optional().describe('An IANA time zone such as `Europe/Berlin`. Default: `UTC`.'),
  })
  .refine(({ start, duration }) => start === undefined || duration !== undefined, START_NEEDS_DURATION)
  .meta(validations({ rule: '!has(self.start) || has(self.duration)', message: START_NEEDS_DURATION }));
export type WindowSpec = z.infer<typeof Window>;

// CEL reads only dates and strict RFC 3339; the controller compares the other spellings.
const celReadable = (field: string): string =>
  String.raw`self.${field}.matches(r'^\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(Z|[+-]\d\d:\d\d))?$')`;
const celTime = (field: string, timeOfDate: string): string =>
  `timestamp(size(self.${field}) == 10 ? self.${field} + 'T${timeOfDate}Z' : self.${field})`;

const Freeze = z
  .strictObject({
    from: Moment.describe('When the freeze begins: a time with its offset, or a date, which begins at 0:00 UTC.'),
    until: Moment.describe('When it ends: a time with its offset, or a date, which is included whole, in UTC.'),
    reason: z.string().max(256).optional().describe('Shown on the nodes that wait.'),
  })
  .meta(
    validations({
      rule: `!${celReadable('from')} || !${celReadable('until')} || ${celTime('from', '00:00:00')} < ${celTime('until', '23:59:59')}`,
      message: 'until must be later than from',
    }),
  );
export type FreezeSpec = z.infer<typeof Freeze>;

const Drain = z.strictObject({
  timeout: PositiveDuration.optional().describe(
    'When to give up a drain, uncordon the node and back off. Default: `15m`.',
  ),
  loadBalancerWait: Duration.optional().describe(
    'If above zero, exclude the node from load balancers and wait this long before the drain. Default: `exclude_from_lb_wait_time_in_sec`.',
  ),
  barePods: choice('Postpone', 'Evict')
    .optional()
    .describe('For a pod that no controller would recreate: `Postpone` the node (the default), or `Evict` the pod.'),
  noRoom: choice('Postpone', 'Evict')
    .optional()
    .describe(
      "When the CPU and memory requests of a node's pods do not fit on the other nodes: `Postpone` the node (the default), or `Evict` them anyway.",
    ),
  postponeFor: Selector.optional().describe('Leave a node alone, uncordoned, while it runs a pod with these labels.'),
  waitFor: z
    .strictObject({
      selector: Selector.describe('The pods to wait for, by their labels.'),
      timeout: PositiveDuration.optional().describe('How long to wait before evicting them too. Default: `1h`.'),
    })
    .optional()
    .describe('Cordon the node, and let some pods finish before anything is evicted.'),
});

const Gate = z.strictObject({
  url: text(/^ *https?:[/][/][^/ ]\S* *$/i, 'must be a URL such as http://prometheus.monitoring:9090', 1024).describe(
    'The base URL of Prometheus, or of another server with its query API.',
  ),
  query: text(/\S/, 'must be a PromQL query', 4096).describe('A PromQL query that returns no series when all is well.'),
});

const Health = z.strictObject({
  timeout: PositiveDuration.optional().describe(
    'How long a rebooted node and the evicted workloads may take to be healthy. Default: `10m`.',
  ),
  soak: Duration.optional().describe('How long a node must stay healthy before its slot is freed. Default: `0s`.'),
  prometheus: z
    .array(Gate)
    .max(16)
    .optional()
    .describe('Gates. No node is disrupted while a query returns a series, or cannot be answered.'),
});

const Hook = z.strictObject({
  namespace: ObjectName.describe("The CronJob's namespace. The chart value `hooks.namespaces` must list it."),
  cronJob: ObjectName.describe('A suspended CronJob, whose template the Job is made from.'),
});

const Hooks = z.strictObject({
  beforeDrain: Hook.optional().describe('A Job that must succeed before the node is drained.'),
  afterReboot: Hook.optional().describe("A Job that must succeed after the reboot, before the node's slot is freed."),
});

/** As people write it. It has no defaults, so that a field left out can follow the controller's settings. */
export const PolicySpec = z.strictObject({
  nodeSelector: Selector.optional().describe('The nodes that follow this policy, by their labels. Default: all.'),
  priority: numberOrText(/^ *-?\d{1,10} *$/, 'self > -10000000000 && self < 10000000000', 'must be a whole number')
    .optional()
    .describe('A node follows one policy: the highest priority, then the first name. Default: 0.'),
  paused: z.boolean().optional().describe('Start no eviction or reboot on these nodes. Default: false.'),
  version: VersionRules.optional().describe('Which release to install.'),
  budget: Budget.optional().describe('How many nodes may be disrupted at once.'),
  canary: Canary.optional().describe('Try each release on a few nodes first.'),
  windows: z
    .array(Window)
    .max(32)
    .optional()
    .describe(
      "When drains may start; work under way finishes. Default: the controller's schedule, which is always open unless set.",
    ),
  freezes: z.array(Freeze).max(128).optional().describe('Periods in which no drain starts, even inside a window.'),
  minNodeAge: Duration.optional().describe('Leave a node alone until it is this old. Default: `0s`.'),
  drain: Drain.optional().describe('How a node is emptied.'),
  health: Health.optional().describe('What must hold before the rollout moves on.'),
  hooks: Hooks.optional().describe('Jobs to run for each node. They are told the node and both versions.'),
  onFailure: choice('Halt', 'RollBack')
    .optional()
    .describe(
      'When a version is halted: `Halt` (the default) leaves updated nodes on it; `RollBack` returns them to the version they came from, without waiting for a window.',
    ),
});
export type PolicySpec = z.infer<typeof PolicySpec>;

export const DEFAULT_HAS_NO_SELECTOR = `the policy ${DEFAULT_POLICY} takes every node that no other selects; put the selector in a policy of another name`;

/** Rules for the root of the CRD, since they need the object's name. */
export const POLICY_ROOT_RULES: (CelRule & { fieldPath: string })[] = [
  {
    rule: `self.metadata.name != '${DEFAULT_POLICY}' || !has(self.spec) || !has(self.spec.nodeSelector) || (!has(self.spec.nodeSelector.matchLabels) && !has(self.spec.nodeSelector.matchExpressions))`,
    message: DEFAULT_HAS_NO_SELECTOR,
    fieldPath: '.spec.nodeSelector',
  },
];

export interface Policy {
  metadata: Metadata;
  spec?: PolicySpec;
  status?: PolicyStatus;
}
