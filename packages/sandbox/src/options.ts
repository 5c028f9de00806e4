import type { ControlPlaneOptions } from './control-plane/control-plane.ts';
import type { Durations } from './host/host.ts';
import type { NodeOptions } from './kubelet/kubelets.ts';
import type { RuntimeOptions } from './kubelet/runtime.ts';
import type { Values } from './operator/values.ts';

export interface SandboxOptions extends Pick<RuntimeOptions, 'runner' | 'beforeStart'> {
  dir: string;
  /** How many, or each one's particulars. They are named `node-1`, `node-2` and so on. */
  nodes?: number | NodeOptions[];
  /** Nodes take the zones `zone-1`, `zone-2` and so on in turn. */
  zones?: number;
  /** The version that hosts start on, and the repository's first release. */
  from?: string;
  /** How long hosts take, in milliseconds. */
  durations?: Partial<Durations>;
  /** Helm values, on top of the sandbox's own. */
  values?: Values;
  /** False leaves the operator to a later `installOperator`, or to the caller. */
  operator?: boolean;
  referee?: boolean;
  /** How long a node may be down before it turns NotReady. */
  nodeGraceMs?: number;
  /** Node objects of about 10 kB, as real ones are. */
  fullSizeNodes?: boolean;
  controlPlaneFlags?: ControlPlaneOptions['flags'];
  /** Where the three bundles are, if not in the installation's `dist`. */
  distDir?: string;
  progress?: (message: string) => void;
  /** Cancels the start, which then cleans up and rejects. */
  signal?: AbortSignal;
}

export const DEFAULTS = { nodes: 3, zones: 1, from: '1.20.0', nodeGraceMs: 2000 };
