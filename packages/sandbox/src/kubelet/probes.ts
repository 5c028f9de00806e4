import { sleep } from '@brupop/runtime/clock';
import { answersOk } from '../system/answers-ok.ts';
import type { SetReady } from './container.ts';
import type { ContainerSpec } from './objects.ts';

type Probe = NonNullable<ContainerSpec['readinessProbe']>;

export interface ProbeTarget {
  spec: ContainerSpec;
  address: string;
  ports: ReadonlyMap<number, number>;
  setReady: SetReady;
  kill: () => void;
}

/** Until a container is ready it is asked often, where a real kubelet would wait for the probe's period. */
const EAGER_MS = { first: 25, most: 500, growth: 1.15 };

export function containerPort(spec: ContainerSpec, port: string | number): number | undefined {
  return typeof port === 'number' ? port : spec.ports?.find(({ name }) => name === port)?.containerPort;
}

function passes({ httpGet: get, timeoutSeconds = 1 }: Probe, { spec, address, ports }: ProbeTarget): Promise<boolean> {
  if (get === undefined) return Promise.resolve(true);
  const port = containerPort(spec, get.port) ?? 0;
  const scheme = (get.scheme ?? 'http').toLowerCase();
  return answersOk(`${scheme}://${address}:${ports.get(port) ?? port}${get.path ?? '/'}`, timeoutSeconds * 1000);
}

async function untilPasses(probe: Probe, target: ProbeTarget, signal: AbortSignal): Promise<void> {
  let waitMs = EAGER_MS.first;
  while (!signal.aborted && !(await passes(probe, target))) {
    await sleep(waitMs, signal);
    waitMs = Math.min(EAGER_MS.most, waitMs * EAGER_MS.growth);
  }
}

async function untilFails(probe: Probe, target: ProbeTarget, signal: AbortSignal): Promise<void> {
  const { periodSeconds = 10, failureThreshold = 3 } = probe;
  for (let failures = 0; failures < failureThreshold;) {
    await sleep(periodSeconds * 1000, signal);
    if (signal.aborted) return;
    failures = (await passes(probe, target)) ? 0 : failures + 1;
  }
}

/** Runs a container's HTTP probes until `signal` aborts. */
export async function runProbes(target: ProbeTarget, signal: AbortSignal): Promise<void> {
  const { startupProbe, readinessProbe, livenessProbe } = target.spec;
  const setReady: SetReady = (ready) => {
    if (!signal.aborted) target.setReady(ready);
  };
  const readiness = async (): Promise<void> => {
    if (readinessProbe === undefined) setReady(true);
    while (readinessProbe && !signal.aborted) {
      await untilPasses(readinessProbe, target, signal);
      setReady(true);
      await untilFails(readinessProbe, target, signal);
      setReady(false);
    }
  };
  const liveness = async (): Promise<void> => {
    if (livenessProbe === undefined) return;
    await sleep((livenessProbe.initialDelaySeconds ?? 0) * 1000, signal);
    await untilFails(livenessProbe, target, signal);
    if (!signal.aborted) target.kill();
  };
  if (startupProbe !== undefined) await untilPasses(startupProbe, target, signal);
  await Promise.all([readiness(), liveness()]);
}
