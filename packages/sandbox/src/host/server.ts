import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Host } from './host.ts';
import { NO_REPLY, refusal } from './reply.ts';

export interface HostServer {
  close(): Promise<void>;
}

async function answer(host: Host, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { method = '', url = '', headers } = request;
  const body = await text(request);
  const reply =
    method === 'PATCH' && !headers['content-type']?.startsWith('application/json')
      ? refusal(400, 'Content type error')
      : host.handle(method, url, body);
  if (reply === NO_REPLY) {
    response.destroy();
    return;
  }
  const type = reply.status === 200 ? 'application/json' : 'text/plain; charset=utf-8';
  response.writeHead(reply.status, reply.body ? { 'content-type': type } : {}).end(reply.body);
}

/** Serves a host's API on a unix socket. While the host is down, every connection is dropped. */
export async function serveHost(host: Host, socketPath: string): Promise<HostServer> {
  const server = createServer((request, response) => {
    answer(host, request, response).catch(() => response.destroy());
  });
  const dropConnections = (): void => server.closeAllConnections();
  await rm(socketPath, { force: true });
  await once(server.listen(socketPath), 'listening');
  host.on('down', dropConnections);
  return {
    async close() {
      host.off('down', dropConnections);
      const closed = once(server.close(), 'close');
      dropConnections();
      await closed;
    },
  };
}
