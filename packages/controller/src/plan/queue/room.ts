import type { Explanation } from '@brupop/models/reasons';
import type { Fleet, NodeView, Resources } from '../../fleet/fleet.ts';
import type { Member } from '../member.ts';
import { summarize } from '../pods.ts';

/** The unrequested CPU and memory of all nodes that take pods. A plain sum: it only catches what cannot fit at all. */
type Room = Resources;

function spareOn(fleet: Fleet, node: NodeView): Resources {
  const { requested } = summarize(fleet.podsByNode.get(node.name));
  return {
    cpuMillis: Math.max(0, node.allocatable.cpuMillis - requested.cpuMillis),
    memoryBytes: Math.max(0, node.allocatable.memoryBytes - requested.memoryBytes),
  };
}

/** A node in mid-update counts, or every reason in a tight cluster would flip with each drain. */
function takesPods(fleet: Fleet, node: NodeView): boolean {
  return (node.ready && !node.unschedulable) || node.uid in fleet.ledger.data.slots;
}

export function roomOf(fleet: Fleet): Room {
  const room: Room = { cpuMillis: 0, memoryBytes: 0 };
  for (const node of fleet.nodes.values()) {
    if (!takesPods(fleet, node)) continue;
    const spare = spareOn(fleet, node);
    room.cpuMillis += spare.cpuMillis;
    room.memoryBytes += spare.memoryBytes;
  }
  return room;
}

export function lackOfRoom(fleet: Fleet, room: Room, { node, pods, rules }: Member): Explanation | undefined {
  // Karpenter keeps no spare room and adds it on demand, and a one-node cluster has accepted the outage.
  if (rules.drain.noRoom === 'Evict' || 'karpenter.sh/nodepool' in node.labels) return undefined;
  if (fleet.nodes.size <= 1 || !takesPods(fleet, node)) return undefined;
  const own = spareOn(fleet, node);
  const needed = summarize(pods).requestedByMovable;
  const lacksCpu = needed.cpuMillis > room.cpuMillis - own.cpuMillis;
  if (!lacksCpu && needed.memoryBytes <= room.memoryBytes - own.memoryBytes) return undefined;
  const what = lacksCpu ? `${needed.cpuMillis}m of CPU` : `${Math.ceil(needed.memoryBytes / 2 ** 20)}Mi of memory`;
  return { reason: 'NoRoom', message: `Its pods request ${what}, which the other nodes do not have to spare.` };
}
