import type { HostFault, ReleaseFault } from '../host/faults.ts';

/** What another process may ask of a running sandbox: one JSON request and one JSON reply per connection. */
export type ControlRequest =
  | { command: 'ping' }
  | { command: 'release'; version: string; fault?: ReleaseFault | undefined }
  | { command: 'fault'; node: string; kind: HostFault };

export interface ControlReply {
  error?: string;
}
