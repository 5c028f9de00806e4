import { EventEmitter, once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { Message } from '@brupop/agent/logic/effects';
import { ordersOf } from '@brupop/apiserver/decide/orders';
import { createAuthority, issueServing } from '@brupop/controller/certificates/issue';
import type { Signer } from '@brupop/controller/certificates/rotation';
import { AgentRoute } from '@brupop/models/protocol';
import type { Shadow } from '@brupop/models/shadow';
import { Host } from '@brupop/sandbox/host/host';
import { Repository } from '@brupop/sandbox/host/repository';
import { type HostServer, serveHost } from '@brupop/sandbox/host/server';
import { answerAgent } from '../../simulation/apiserver.ts';
import { NEW, newShadow, OLD } from './shadows.ts';

const DAY_MS = 86_400_000;

/** Real sockets and files around one agent: a simulated host, and the apiserver's decisions behind TLS. */
export class Wire {
  readonly host = new Host({ name: 'node-1', version: OLD, repository: new Repository(OLD, NEW) });
  readonly streams = new Set<ServerResponse>();
  /** The Authorization header of each request. */
  readonly requests: (string | undefined)[] = [];
  shadow: Shadow = newShadow('shadow-1');
  /** Answers the next request in the apiserver's place. */
  readonly overrides: ((response: ServerResponse) => void)[] = [];
  env!: Record<'HOST_API_SOCKET' | 'BOOT_ID_FILE' | 'TOKEN_FILE' | 'CA_FILE', string> & Record<string, string>;
  readonly #changes = new EventEmitter();
  readonly #server = createServer((request, response) => {
    this.#serve(request, response).catch(() => response.destroy());
  });
  #dir = '';
  #hostServer: HostServer | undefined;

  async open(address = '127.0.0.1'): Promise<this> {
    const dir = (this.#dir = await mkdtemp(join(tmpdir(), 'brupop-agent-')));
    await once(this.#server.listen(0, address), 'listening');
    this.env = {
      HOST_API_SOCKET: join(dir, 'api.sock'),
      BOOT_ID_FILE: join(dir, 'boot_id'),
      TOKEN_FILE: join(dir, 'token'),
      CA_FILE: join(dir, 'ca.crt'),
      POD_NAMESPACE: 'ops',
      BRUPOP_APISERVER_SERVICE_HOST: address,
      APISERVER_SERVICE_PORT: String((this.#server.address() as AddressInfo).port),
    };
    await writeFile(this.env.BOOT_ID_FILE, `${this.host.bootId}\n`);
    await writeFile(this.env.TOKEN_FILE, 'first\n');
    await this.rotateAuthority();
    this.#hostServer = await serveHost(this.host, this.env.HOST_API_SOCKET);
    this.host.on('record', () => this.changed());
    return this;
  }

  async rotateAuthority(name = 'brupop-apiserver.ops.svc'): Promise<void> {
    const now = Date.now();
    const authority = await createAuthority(DAY_MS, now);
    const serving = await issueServing({ ...authority, notAfter: now + DAY_MS } as Signer, [name], DAY_MS, now);
    await writeFile(this.env.CA_FILE, authority.pem);
    this.#server.setSecureContext({ cert: serving.pem, key: serving.key });
  }

  store(shadow: Shadow): void {
    this.shadow = shadow;
    for (const stream of this.streams) stream.write(`\n${JSON.stringify(ordersOf(shadow))}\n`);
    this.changed();
  }

  changed(): void {
    this.#changes.emit('change');
  }

  async until(condition: () => unknown): Promise<void> {
    while (!condition()) await once(this.#changes, 'change');
  }

  async close(): Promise<void> {
    this.#server.close().closeAllConnections();
    this.host.remove();
    await this.#hostServer?.close();
    await rm(this.#dir, { recursive: true });
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    this.requests.push(request.headers.authorization);
    this.changed();
    const override = this.overrides.shift();
    if (override) {
      override(response);
      return;
    }
    if (request.url === AgentRoute.orders) {
      this.streams.add(response.on('close', () => this.streams.delete(response)));
      this.store(this.shadow);
      return;
    }
    const message = { route: request.url === AgentRoute.report ? 'report' : 'claim', body: await json(request) };
    const { answer, shadow } = answerAgent(this.shadow, message as Message, Date.now());
    if (answer.kind !== 'accepted') return void response.writeHead(409).end();
    this.store(shadow!);
    response.end(JSON.stringify(answer.orders));
  }
}
