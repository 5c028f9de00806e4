import { setTimeout as sleep } from 'node:timers/promises';
import type { Shadow } from '@brupop/models/shadow';
import { nodeNameOf } from '@brupop/models/names';
import { type Call, isStream, type Matcher } from '@brupop/sandbox/faults/call';
import type { Fault } from '@brupop/sandbox/faults/injector';
import type { HoldEnding } from '@brupop/sandbox/faults/streams';
import { type Arena, LEASE_MS } from './arena.ts';
import { resourceOf } from './points.ts';

export interface Armed {
  hasSprung(): boolean;
  /** Disarms it, and waits for whatever it set off to be over. */
  end(): unknown;
}

export interface PlannedFault {
  family: string;
  name: string;
  /** It can only spring in a rollout in which agents pin the version. */
  pinned?: boolean;
  arm(arena: Arena): Armed;
}

/** Where in a rollout a fault strikes: at a point, once it has been passed `skip` times. */
export interface Moment {
  point: string;
  pinned: boolean;
  skip: number;
}

export const CRASHES = ['kill-before', 'kill-after', 'lose-reply'] as const;

export const STATES = {
  Idle: ({ spec }: Shadow) => spec.attempt?.phase === 'Ended',
  Staging: ({ spec }: Shadow) => spec.attempt?.phase === 'Staging',
  Staged: ({ spec }: Shadow) => spec.attempt?.phase === 'Staged',
  Draining: ({ spec }: Shadow) => spec.attempt?.phase === 'Draining',
  Permitted: ({ spec }: Shadow) => spec.permit !== undefined,
  Claimed: ({ spec, status }: Shadow) => spec.permit !== undefined && status?.claim?.stage === 'Claimed',
  Monitoring: ({ spec }: Shadow) => spec.attempt?.phase === 'Monitoring',
};

type Track = <T>(work: Promise<T>) => Promise<T>;

function at(family: string, what: string, moment: Moment, fault: (arena: Arena, track: Track) => Fault): PlannedFault {
  return {
    family,
    name: `${what} at "${moment.point}"`,
    pinned: moment.pinned,
    arm(arena) {
      const started: Promise<unknown>[] = [];
      let { skip } = moment;
      const trap = arena.proxy.arm(
        (call) => arena.points.of(call) === moment.point && skip-- <= 0,
        fault(arena, (work) => {
          started.push(work);
          return work;
        }),
      );
      return {
        hasSprung: () => trap.call !== undefined,
        end() {
          trap.disarm();
          return Promise.all(started);
        },
      };
    },
  };
}

export function crash(kind: (typeof CRASHES)[number], moment: Moment): PlannedFault {
  return at('crash point', kind, moment, () => ({ kind }));
}

export function refusal(status: 429 | 500, moment: Moment): PlannedFault {
  return at('refusal', String(status), moment, () => ({ kind: 'refuse', status }));
}

/** The leader's write goes out `lateMs` after its Lease has run out, when a standby has been leading for a while. */
export function frozenLeader(lateMs: number, moment: Moment): PlannedFault {
  return at('frozen leader', `freeze for the lease and ${lateMs} ms`, moment, (_arena, track) => ({
    kind: 'freeze-before',
    until: () => track(sleep(LEASE_MS + lateMs)),
  }));
}

/** Updates are paused meanwhile, which tempts the controller to take back a permit that the agent is about to use. */
export function frozenAgent(kind: 'freeze-before' | 'freeze-after', ms: number, moment: Moment): PlannedFault {
  const pause = async (arena: Arena) => {
    await arena.setPaused(true);
    await sleep(ms);
    await arena.setPaused(false);
  };
  return at('frozen agent', `${kind} for ${ms} ms`, moment, (arena, track) => ({
    kind,
    until: () => track(pause(arena)),
  }));
}

export interface Lag {
  program: string;
  /** All of the program's streams if undefined. */
  resource: string | undefined;
  ms: number;
  ending: HoldEnding;
}

function streamsOf(program: string, resource?: string): Matcher {
  return (call: Call) =>
    isStream(call) && call.caller.program === program && (!resource || resourceOf(call.path) === resource);
}

export function laggingWatch({ program, resource, ms, ending }: Lag, moment: Moment): PlannedFault {
  const what = `hold the ${program}'s ${resource ?? 'streams'} for ${ms} ms, then ${ending}`;
  return at(ending === 'deliver' ? 'stale watch' : 'dropped watch', what, moment, (arena, track) => ({
    kind: 'interrupt',
    with() {
      const release = arena.proxy.streams.hold(streamsOf(program, resource));
      void track(sleep(ms).then(() => release(ending)));
      return Promise.resolve();
    },
  }));
}

/** Breaks a program's watches, and refuses the first that it opens again. */
export function refusedWatch(program: string, status: 410 | 429 | 500, moment: Moment): PlannedFault {
  return at('refusal', `${status} for a watch of the ${program}`, moment, ({ proxy }) => ({
    kind: 'interrupt',
    with() {
      proxy.arm(streamsOf(program), { kind: 'refuse', status });
      return Promise.resolve(proxy.streams.hold(streamsOf(program))('cut'));
    },
  }));
}

export function apiServerRestart(moment: Moment): PlannedFault {
  return at('API server restart', 'restart the API server', moment, (arena, track) => ({
    kind: 'interrupt',
    with: () => track(arena.restartApiServer()),
  }));
}

export function unplannedReboot(state: keyof typeof STATES): PlannedFault {
  return {
    family: 'unplanned reboot',
    name: `power-cycle a node that is ${state}`,
    arm({ cluster }) {
      let sprung = false;
      const stop = cluster.onChange(() => {
        const hosts = cluster
          .shadows()
          .filter(STATES[state])
          .map(({ metadata }) => cluster.host(nodeNameOf(metadata.name)));
        const victim = hosts.find(({ isUp }) => isUp);
        if (!victim) return;
        stop();
        sprung = true;
        victim.powerCycle();
      });
      return { hasSprung: () => sprung, end: stop };
    },
  };
}
