import type { HookSource } from '@brupop/models/attempt';
import type { LabelSelector } from '@brupop/models/selector';

/** When drains may start. Times are epoch milliseconds. */
export interface Opening {
  open: boolean;
  /** If shut: the next moment at which it is open, if there is one. */
  opensAt?: number;
  /** The end of the current opening or, if shut, of the next one. */
  closesAt?: number;
}

export interface Freeze {
  from: number;
  until: number;
  reason: string;
}

export type Schedule =
  | { kind: 'always' }
  /** Policy windows, upstream's cron window, or its start and stop. Asked at every plan, so it must be cheap. */
  | { kind: 'windows'; at: (now: number) => Opening }
  /** Upstream's other kind of cron line: a rollout starts at each firing and runs until no node is left. */
  | { kind: 'trigger'; nextAfter: (time: number) => number | undefined };

export type VersionTarget = { kind: 'latest' } | { kind: 'exact'; version: string } | { kind: 'range'; range: string };

export interface Gate {
  url: string;
  query: string;
}

/** A policy with every fallback applied and every value parsed. */
export interface Rules {
  name: string;
  /** Why the policy cannot be followed. It still takes its nodes, and stops them. */
  error?: string;
  /** Empty matches every node. */
  nodeSelector: LabelSelector;
  /** Why it is paused, by its field or by the annotation. */
  paused?: string;
  version: {
    target: VersionTarget;
    allowDowngrade: boolean;
    minAgeMs: number;
    deny: ReadonlySet<string>;
    after?: string;
    ignoreWaves: boolean;
  };
  /** Absent: the nodes share the controller's one budget. */
  maxUnavailable?: { kind: 'count'; count: number } | { kind: 'percent'; percent: number };
  topologyKey?: string;
  canary?: { nodes: number; soakMs: number };
  schedule: Schedule;
  freezes: readonly Freeze[];
  minNodeAgeMs: number;
  drain: {
    timeoutMs: number;
    loadBalancerWaitMs: number;
    barePods: 'Postpone' | 'Evict';
    noRoom: 'Postpone' | 'Evict';
    postponeFor?: LabelSelector;
    waitFor?: { selector: LabelSelector; timeoutMs: number };
  };
  health: { timeoutMs: number; soakMs: number; prometheus: readonly Gate[] };
  hooks: { beforeDrain?: HookSource; afterReboot?: HookSource };
  onFailure: 'Halt' | 'RollBack';
  /** For `status.inForce`. */
  inForce: Record<string, string>;
}
