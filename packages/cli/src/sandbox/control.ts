import { tellSandbox } from '@brupop/sandbox/control/client';
import { SandboxFiles } from '@brupop/sandbox/files';
import type { HostFault, ReleaseFault } from '@brupop/sandbox/host/faults';
import { say } from '../terminal/print.ts';

export async function release(dir: string, version: string, flaw: ReleaseFault | undefined): Promise<void> {
  await tellSandbox(new SandboxFiles(dir), { command: 'release', version, fault: flaw });
  say(flaw ? `Published ${version} with the fault ${flaw}.` : `Published ${version}.`);
}

export async function fault(dir: string, node: string, kind: HostFault): Promise<void> {
  await tellSandbox(new SandboxFiles(dir), { command: 'fault', node, kind });
  say(kind === 'none' ? `${node} has no faults now.` : `${node} has the fault ${kind} now.`);
}
