import { once } from 'node:events';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { createSecureContext } from 'node:tls';
import type { Call, Caller, Peer } from './call.ts';

export interface KeyPair {
  cert: string;
  key: string;
}

/** A request that the relay has read in full, and has not passed on. */
export interface Exchange {
  call: Call;
  /** Passes it on, whether or not the caller still waits. */
  send(): Promise<IncomingMessage>;
  response: ServerResponse;
}

export interface RelayOptions {
  caller: Caller;
  peer: Peer;
  /** Where the calls were meant to go. */
  target: () => https.RequestOptions;
  handle: (exchange: Exchange) => Promise<void>;
}

export interface Relay {
  close(): void;
}

function attach(server: http.Server, client: typeof http | typeof https, options: RelayOptions): Relay {
  const { caller, peer, target, handle } = options;
  const agent = new client.Agent({ keepAlive: true, timeout: 2000 });
  const relay = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const { method = '', url: path = '' } = request;
    // Streams are passed on line by line, so they must not be compressed.
    const headers = { ...request.headers, 'accept-encoding': 'identity' };
    const body = await text(request);
    const send = (): Promise<IncomingMessage> =>
      new Promise((resolve, reject) => {
        client
          .request({ ...target(), agent, method, path, headers }, resolve)
          .on('error', reject)
          .end(body);
      });
    await handle({ call: { caller, peer, method, path, body }, send, response });
  };
  // Closing an idle connection would be a fault that nobody asked for.
  server.keepAliveTimeout = 0;
  server.on('request', (request, response) => void relay(request, response).catch(() => response.destroy()));
  return { close: () => server.close().closeAllConnections() };
}

export async function relayOnSocket(socketPath: string, options: RelayOptions): Promise<Relay> {
  const server = http.createServer();
  await once(server.listen(socketPath), 'listening');
  return attach(server, http, options);
}

/** Listens on a loopback address, and presents the certificate of the server that it stands in front of. */
export async function relayOnPort(
  address: string,
  identity: KeyPair | (() => Promise<KeyPair>),
  options: RelayOptions,
): Promise<Relay & { port: number }> {
  const server = https.createServer(
    typeof identity === 'function'
      ? { SNICallback: (_name, done) => void identity().then((pair) => done(null, createSecureContext(pair)), done) }
      : identity,
  );
  await once(server.listen(0, address), 'listening');
  return { ...attach(server, https, options), port: (server.address() as AddressInfo).port };
}
