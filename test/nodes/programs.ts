import { dirname } from 'node:path';
import { install } from '@brupop/sandbox/tools/install';
import { kubernetesTools, nodeBinary } from '@brupop/sandbox/tools/tools';

/** The release of the image's Node.js that stands in for its published base, which needs a registry. */
const IMAGE_NODE_VERSION = '24.16.0';

/** Installs on first use, so it has to be called once before the network is taken away. */
export async function nodePrograms(progress?: (line: string) => void) {
  const tools = await kubernetesTools({ progress });
  const kubeletBin = await install([`kubernetes-node=${tools.version}`], { progress });
  const node = await nodeBinary({ progress, env: { ...process.env, BRUPOP_NODE_VERSION: IMAGE_NODE_VERSION } });
  return { tools, kubeletBin, nodePrefix: dirname(dirname(node)) };
}
