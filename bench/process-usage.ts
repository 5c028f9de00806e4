import { readdirSync, readFileSync } from 'node:fs';

export interface Usage {
  cpuMs: number;
  anonymousMiB: number;
  /** Resident memory at its highest so far, the pages of the Node.js binary included. */
  peakMiB: number;
}

/** From /proc, so other work on the machine hardly changes it. Throws if the process has gone. */
export function usageOf(pid: number): Usage {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const mebibytes = (field: string): number => {
    const kibibytes = new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1];
    if (kibibytes === undefined) throw new Error(`process ${pid} has ended`);
    return Number(kibibytes) / 1024;
  };
  const threadMs = (id: string): number => parseInt(readFileSync(`/proc/${pid}/task/${id}/schedstat`, 'utf8')) / 1e6;
  return {
    cpuMs: readdirSync(`/proc/${pid}/task`).reduce((sum, id) => sum + threadMs(id), 0),
    anonymousMiB: mebibytes('RssAnon'),
    peakMiB: mebibytes('VmHWM'),
  };
}
