import 'reflect-metadata';
import { KeyObject, webcrypto } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo, Socket } from 'node:net';
import { networkInterfaces } from 'node:os';
import { connect, createServer, type Server } from 'node:tls';
import { SubjectAlternativeNameExtension, X509CertificateGenerator } from '@peculiar/x509';

export const HAS_IPV6 = Object.values(networkInterfaces()).some((all) => all?.some(({ address }) => address === '::1'));

/** Stands between a client and the real API server, on `::1` if there is one, to count requests and cut the line. */
export class ApiRelay {
  readonly host = HAS_IPV6 ? '::1' : '127.0.0.1';
  port = 0;
  /** What clients have to trust. */
  ca = '';
  /** The request line of each request, and `refused` for each connection that was turned away. */
  readonly attempts: string[] = [];
  readonly #pairs = new Set<[Socket, Socket]>();
  #server: Server | undefined;
  #open = true;

  get url(): string {
    return `https://${HAS_IPV6 ? '[::1]' : this.host}:${this.port}`;
  }

  async start(upstream: { server: string; ca: string }): Promise<void> {
    const { cert, key } = await selfSigned(this.host);
    const { hostname, port } = new URL(upstream.server);
    this.ca = cert;
    this.#server = createServer({ cert, key, noDelay: true }, (client) => {
      client.on('error', () => {});
      if (this.#open) {
        this.#join(client, connect({ host: hostname, port: Number(port), ca: upstream.ca }));
        return;
      }
      this.attempts.push('refused');
      client.destroy();
    });
    await once(this.#server.listen(0, this.host), 'listening');
    this.port = (this.#server.address() as AddressInfo).port;
  }

  /** Breaks every connection, and refuses new ones until `mend`. */
  cut(): void {
    this.#open = false;
    for (const [client] of this.#pairs) client.destroy();
  }

  mend(): void {
    this.#open = true;
  }

  /** The connections that exist now stay open, but carry nothing more. */
  silence(): void {
    for (const [client, server] of this.#pairs) server.unpipe(client);
  }

  stop(): void {
    this.cut();
    this.#server?.close();
  }

  #join(client: Socket, server: Socket): void {
    const pair: [Socket, Socket] = [client, server.setNoDelay()];
    const close = () => {
      for (const socket of pair) socket.destroy();
      this.#pairs.delete(pair);
    };
    this.#pairs.add(pair);
    client.on('data', (data: Buffer) => this.attempts.push(...(/^[A-Z]+ \/\S*/.exec(data.toString()) ?? [])));
    client.on('close', close).pipe(server.on('error', close)).pipe(client);
  }
}

async function selfSigned(address: string) {
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const certificate = await X509CertificateGenerator.createSelfSigned({
    name: 'CN=relay',
    keys,
    signingAlgorithm: algorithm,
    extensions: [new SubjectAlternativeNameExtension([{ type: 'ip', value: address }])],
  });
  return {
    cert: certificate.toString('pem'),
    key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }),
  };
}
