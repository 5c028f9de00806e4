import { closeSync, openSync, writeSync } from 'node:fs';
import type { Host, HostRecord } from './host.ts';

/** Writes `hosts.jsonl`. A line is in the file before its action is answered, so a reader is never behind. */
export class HostLog {
  #file: number | undefined;

  constructor(path: string) {
    this.#file = openSync(path, 'w');
  }

  follow(host: Host): void {
    host.on('record', (record) => this.#write(record));
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  #write({ time, node, event, version }: HostRecord): void {
    if (this.#file !== undefined) writeSync(this.#file, `${JSON.stringify({ time, node, event, version })}\n`);
  }
}
