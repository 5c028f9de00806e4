import { readUpstreamTemplates } from '@brupop/controller/upstream/templates';
import { objectPath, Resources } from '@brupop/kube/paths';
import type { Stored } from '@brupop/kube/wire';
import { APISERVER_SERVICE } from '@brupop/models/names';
import type { V1Service } from '@kubernetes/client-node';
import type { Command } from 'commander';
import { connect } from '../cluster/connect.ts';
import { CliError } from '../errors.ts';
import type { UpstreamInstall } from './carry-over.ts';

export async function readUpstreamInstall(command: Command): Promise<UpstreamInstall> {
  const { client, namespace } = await connect(command);
  const portOf = async (name: string): Promise<number | undefined> => {
    const service = await client.getOrUndefined<Stored<V1Service>>(objectPath(Resources.services, name, namespace));
    return service?.spec?.ports?.[0]?.port;
  };
  const [templates, apiserver, controller] = await Promise.all([
    readUpstreamTemplates(client, namespace),
    portOf(APISERVER_SERVICE),
    portOf('brupop-controller-server'),
  ]);
  if (Object.keys(templates).length === 0) {
    throw new CliError(`There is no trace of upstream in the namespace ${namespace}.`, {
      hint: 'Name its namespace with -n, or leave out --from-cluster.',
    });
  }
  return { templates, servicePorts: { apiserver, controller } };
}
