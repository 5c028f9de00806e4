import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { errorCode, errorText } from '@brupop/runtime/errors';
import { SandboxError } from '../errors.ts';

/** A sandbox owns a block of addresses for as long as it listens on this port of the first of them. */
const CLAIM_PORT = 27_787;
/** Blocks of 127.N.0.0/14. The first is left alone, since the machine itself uses it. */
const BLOCKS = 63;
const HOSTS_PER_OCTET = 250;

export async function listen(server: Server, host: string, port: number): Promise<number> {
  await once(server.listen({ host, port }), 'listening');
  return (server.address() as AddressInfo).port;
}

/** `preferred` if nothing listens there, as a program on the machine's wildcard address may, or else another port. */
export async function freePort(host: string, preferred = 0): Promise<number> {
  const server = createServer();
  try {
    return await listen(server, host, preferred);
  } catch (error) {
    if (preferred === 0) throw error;
    return await freePort(host);
  } finally {
    await new Promise((resolve) => server.close(resolve));
  }
}

/** One sandbox's share of 127/8: a /16 each for the control plane, Services, nodes and pods. */
export class Addresses {
  readonly controlPlane: string;
  readonly serviceRange: string;
  readonly #claim: Server;
  readonly #octet: number;
  #nodes = 0;
  #pods = 0;

  private constructor(claim: Server, octet: number) {
    this.#claim = claim;
    this.#octet = octet;
    this.controlPlane = `127.${octet}.0.1`;
    this.serviceRange = `127.${octet + 1}.0.0/16`;
  }

  /** The kernel arbitrates between sandboxes, and frees the block of one that dies. */
  static async claim(): Promise<Addresses> {
    const first = randomInt(BLOCKS);
    for (let tried = 0; tried < BLOCKS; tried++) {
      const octet = 4 * (1 + ((first + tried) % BLOCKS));
      const claim = createServer((socket) => socket.destroy());
      try {
        await listen(claim, `127.${octet}.0.1`, CLAIM_PORT);
        return new Addresses(claim, octet);
      } catch (error) {
        if (errorCode(error) === 'EADDRINUSE') continue;
        throw new SandboxError(`The sandbox needs all of 127/8 on loopback, as Linux has it: ${errorText(error)}`);
      }
    }
    throw new SandboxError(`Port ${CLAIM_PORT} is taken: ${BLOCKS} sandboxes are running, or another program has it.`);
  }

  nextNode(): string {
    return nth(this.#octet + 2, this.#nodes++);
  }

  nextPod(): string {
    return nth(this.#octet + 3, this.#pods++);
  }

  release(): void {
    this.#claim.close();
  }
}

function nth(octet: number, index: number): string {
  return `127.${octet}.${Math.floor(index / HOSTS_PER_OCTET) % 256}.${(index % HOSTS_PER_OCTET) + 1}`;
}
