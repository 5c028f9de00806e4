import type { Boot, HostRecord } from '../host/host.ts';

export interface BootHistory {
  node: string;
  /** Variant and architecture. */
  kind: string;
  /** When the host first took up a request to end this boot. */
  rebootAsked?: number;
  /** The boot that followed. */
  next?: Boot;
}

/** What the hosts really did, by boot ID, whatever anybody reported. */
export class HostHistory {
  readonly #boots = new Map<string, BootHistory>();
  readonly #current = new Map<string, BootHistory>();
  readonly #versions = new Map<string, Set<string>>();
  readonly #proven = new Set<string>();

  add(node: string, kind: string, bootId: string, version: string): void {
    const boot = { node, kind };
    this.#boots.set(bootId, boot);
    this.#current.set(node, boot);
    this.#versions.set(node, (this.#versions.get(node) ?? new Set<string>()).add(version));
  }

  booted(node: string, boot: Boot): void {
    const previous = this.#current.get(node);
    if (!previous) return;
    previous.next = boot;
    this.add(node, previous.kind, boot.bootId, boot.version);
    if (!boot.fault) this.#proven.add(boot.version);
  }

  recorded({ event, refused, bootId, time }: HostRecord): void {
    const boot = this.#boots.get(bootId);
    if (boot && event === 'reboot' && !refused) boot.rebootAsked ??= time;
  }

  boot(bootId: string): BootHistory | undefined {
    return this.#boots.get(bootId);
  }

  /** Undefined for a host that the referee does not follow. */
  hasRun(node: string, version: string): boolean | undefined {
    return this.#versions.get(node)?.has(version);
  }

  /** Some host has booted it without harm, so it is not simply bad. */
  isProven(version: string): boolean {
    return this.#proven.has(version);
  }
}
