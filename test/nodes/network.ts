import { ip } from './run.ts';

// These addresses exist only inside the test's own network namespaces, none of which has a default route.
export const CONTROL_PLANE_ADDRESS = '198.18.0.1';
export const POD_RANGE = '198.19.0.0/16';
/** On loopback even here, because the API server dials Service IPs by itself. */
export const SERVICE_RANGE = '127.96.0.0/16';

const BRIDGE = 'cluster';

export function nodeAddress(index: number) {
  return `198.18.0.${10 + index}`;
}

export function podRange(index: number) {
  return `198.19.${index}.0/24`;
}

export async function createNetwork(nodes: readonly number[]) {
  const links = JSON.parse(await ip('-json link')) as { flags: string[] }[];
  if (links.some(({ flags }) => flags.includes('UP'))) {
    throw new Error('This test needs a network namespace of its own. Run it with "npm run test:nodes".');
  }
  await ip('link set lo up');
  await ip(`link add ${BRIDGE} address 02:00:00:00:01:00 up type bridge`);
  await ip(`addr add ${CONTROL_PLANE_ADDRESS}/24 dev ${BRIDGE}`);
  for (const index of nodes) await ip(`route add ${podRange(index)} via ${nodeAddress(index)}`);
}

/** Gives the process's namespace an `eth0` on the bridge. The fixed MAC keeps ARP entries right across a reboot. */
export async function plugIn(index: number, boot: number, pid: number) {
  const link = `node${index}-${boot}`;
  await ip(`link add ${link} type veth peer name eth0 address 02:00:00:00:00:0${index} netns ${pid}`);
  await ip(`link set ${link} master ${BRIDGE} up`);
}
