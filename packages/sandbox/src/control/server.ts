import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { rm, symlink } from 'node:fs/promises';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { errorText } from '@brupop/runtime/errors';
import { SandboxError } from '../errors.ts';
import type { Sandbox } from '../sandbox.ts';
import type { ControlReply, ControlRequest } from './protocol.ts';

function carryOut(sandbox: Sandbox, request: ControlRequest): ControlReply {
  const { dir, ready } = sandbox.files;
  if (request.command === 'ping') return {};
  if (!existsSync(ready))
    throw new SandboxError(`The sandbox in ${dir} is still starting. Wait until ${ready} exists.`);
  if (request.command === 'release') sandbox.release(request.version, { fault: request.fault });
  else sandbox.host(request.node).fault(request.kind);
  return {};
}

/** Takes commands on a socket in a private folder, and links to it from the sandbox's. Returns how to stop. */
export async function serveControl(sandbox: Sandbox, socketPath: string): Promise<() => Promise<void>> {
  const server = createServer((request, response) => {
    void json(request)
      .then((body) => carryOut(sandbox, body as ControlRequest))
      .catch((error: unknown) => ({ error: errorText(error) }))
      .then((reply) => response.end(JSON.stringify(reply)));
  });
  await symlink(socketPath, sandbox.files.control);
  await once(server.listen(socketPath), 'listening');
  return async () => {
    server.close().closeAllConnections();
    await rm(sandbox.files.control, { force: true });
  };
}
