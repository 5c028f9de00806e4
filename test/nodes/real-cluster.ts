import { basename, join } from 'node:path';
import { DEFAULT_NAMESPACE } from '@brupop/models/names';
import { ControlPlane } from '@brupop/sandbox/control-plane/control-plane';
import { SandboxFiles } from '@brupop/sandbox/files';
import { Repository } from '@brupop/sandbox/host/repository';
import { auditPolicy } from '@brupop/sandbox/referee/audit';
import { Referee } from '@brupop/sandbox/referee/referee';
import { Processes } from '@brupop/sandbox/system/processes';
import { buildImages } from './images.ts';
import { CONTROL_PLANE_ADDRESS, createNetwork, SERVICE_RANGE } from './network.ts';
import { nodePrograms } from './programs.ts';
import { RealNode } from './real-node.ts';
import { run } from './run.ts';

const INDEXES = [1, 2, 3];

/** `dir` and `npmCache` come from scripts/test-nodes.ts, which also removes whatever is left. */
export async function startRealCluster(dir: string, npmCache: string, version: string) {
  await createNetwork(INDEXES);
  const { tools, kubeletBin, nodePrefix } = await nodePrograms();
  const archives = await buildImages(join(dir, 'images'), nodePrefix, npmCache);

  const files = new SandboxFiles(dir);
  await files.prepare();
  const life = new AbortController();
  const processes = new Processes([]);
  const controlPlane = new ControlPlane({
    ...{ tools, files, processes, scratchDir: dir, signal: life.signal },
    addresses: { controlPlane: CONTROL_PLANE_ADDRESS, serviceRange: SERVICE_RANGE },
    flags: {
      apiserver: { 'endpoint-reconciler-type': 'lease', 'enable-aggregator-routing': true },
      controllerManager: { controllers: '*', 'node-monitor-grace-period': '50s' },
    },
    auditPolicy: auditPolicy(DEFAULT_NAMESPACE),
    onFailure: (error) => life.abort(error),
  });
  await controlPlane.start();
  const referee = await Referee.start({
    ...controlPlane.access('admin'),
    namespace: DEFAULT_NAMESPACE,
    auditLog: files.auditLog,
  });

  const repository = new Repository(version);
  const nodes = INDEXES.map((index) => {
    const name = `node-${index}`;
    const setup = {
      index,
      name,
      dir: join(dir, name),
      peers: INDEXES,
      kubeconfig: files.kubeconfig,
      kubeletBin,
      archives,
    };
    return new RealNode(setup, processes, repository, version, basename(dir));
  });
  for (const node of nodes) {
    referee.follow(node.host);
    await node.start();
  }

  const connection = ['--kubeconfig', files.kubeconfig, '--cache-dir', join(dir, 'kubectl')];
  return {
    nodes,
    repository,
    referee,
    kubectl: (command: string, input?: string) => run(tools.kubectl, [...connection, ...command.split(' ')], { input }),
    async stop() {
      life.abort();
      referee.stop();
      await Promise.all(nodes.map((node) => node.stop()));
      await processes.close();
    },
  };
}
