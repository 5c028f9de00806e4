import type { Pod } from './objects.ts';
import type { Exit } from '../system/processes.ts';

/** One run of a pod's containers, which start and end together. */
export interface Container {
  readonly exited: Promise<Exit>;
  /** Where each port of the pod spec really listens. Only containers that have this get a Service's traffic. */
  readonly ports?: ReadonlyMap<number, number>;
  readonly pid?: number;
  signal(signal: NodeJS.Signals): void;
  /** The pod object has changed. */
  update?(pod: Pod): void;
}

export type SetReady = (ready: boolean) => void;

/** The pod's spec cannot be run as it stands. The kubelet shows the message and tries again. */
export class ContainerConfigError extends Error {
  override name = 'ContainerConfigError';
}
