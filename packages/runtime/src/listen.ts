import { once } from 'node:events';
import type { ListenOptions, Server } from 'node:net';
import { errorText } from './errors.ts';
import { FatalError } from './program.ts';

/**
 * Without a host, Node takes every address of both families, or of IPv4 where that is all there is. Fastify's own
 * `listen` would take localhost alone. `setting` names where the port came from.
 */
export async function listen(
  server: Server,
  options: ListenOptions & { port: number },
  setting: string,
): Promise<void> {
  try {
    await once(server.listen(options), 'listening');
  } catch (error) {
    throw new FatalError(`cannot listen on ${setting} ${options.port}: ${errorText(error)}`);
  }
}
