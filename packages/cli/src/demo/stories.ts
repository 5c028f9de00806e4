import { Resources } from '@brupop/kube/paths';
import { DEFAULT_POLICY } from '@brupop/models/names';
import type { Release } from '@brupop/sandbox/host/repository';
import type { Values } from '@brupop/sandbox/operator/values';
import type { Summary } from '../status/summary.ts';
import { counted } from '../terminal/phrases.ts';

export const NODES = 5;
export const FROM = '1.20.0';
export const TO = '1.21.0';
/** What the user can publish next. */
export const NEXT = '1.22.0';

export interface Story {
  opening: string;
  fault?: Release['fault'];
  values: Values;
  policies: object[];
  /** Nothing more will happen, for better or worse. */
  isOver: (summary: Summary) => boolean;
  /** From each host's own record of the versions that it booted: what happened, if it is what should have. */
  outcome: (boots: readonly (readonly string[])[]) => string | undefined;
}

function isSettledOn(version: string, { versions, nodes }: Summary): boolean {
  return versions[version] === NODES && nodes.every((node) => !node.slotSince && node.class !== 'working');
}

export const GOOD_RELEASE: Story = {
  opening: `Bottlerocket ${TO} has just been released.`,
  values: {},
  policies: [],
  isOver: (summary) => summary.halts.length > 0 || (isSettledOn(TO, summary) && summary.phase === 'UpToDate'),
  outcome: (boots) =>
    boots.every((versions) => versions.join() === TO)
      ? `All ${NODES} nodes went from ${FROM} to ${TO}, with one reboot each.`
      : undefined,
};

export const BAD_RELEASE: Story = {
  opening: `Bottlerocket ${TO} has just been released. It boots, but pods crash on it. The policy says \`onFailure: RollBack\`.`,
  fault: 'pods-crash',
  // The real deadline is a minute.
  values: { timeouts: { crashLoop: '4s' } },
  policies: [
    {
      apiVersion: Resources.policies.apiVersion,
      kind: Resources.policies.kind,
      metadata: { name: DEFAULT_POLICY },
      spec: { onFailure: 'RollBack' },
    },
  ],
  isOver: (summary) => (summary.halts.length > 0 && isSettledOn(FROM, summary)) || isSettledOn(TO, summary),
  outcome: (boots) => {
    const reached = boots.filter((versions) => versions.length > 0);
    const returned = reached.every((versions) => versions.join() === [TO, FROM].join());
    return returned && reached.length >= 1 && reached.length <= 2
      ? `${TO} was halted after ${counted(reached.length, 'node')}, which went back to ${FROM}. The other ${NODES - reached.length} were never rebooted.`
      : undefined;
  },
};
