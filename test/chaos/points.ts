import { type Call, type Caller, isStream } from '@brupop/sandbox/faults/call';

/** The fields of every body that tell one step of an update from another. */
interface Body {
  stage?: string;
  host?: object;
  metadata?: { labels?: object; annotations?: object };
  data?: Record<string, string>;
  spec?: {
    unschedulable?: boolean | null;
    taints?: unknown[];
    holderIdentity?: string | null;
    acquireTime?: string;
    permit?: object | null;
    attempt?: { phase?: string; recorded?: boolean };
  };
  status?: { current_state?: string; host?: object; claim?: { stage?: string } };
}

const HOST_FLAGS = ['settings_changed', 'staged', 'claiming', 'armed'];
const SLOT_FLAGS = ['rebooting', 'counted'];

function flags(names: string[], object: object | undefined): string[] {
  return Object.entries(object ?? {})
    .flatMap(([name, value]) => (names.includes(name) && value ? [name] : []))
    .sort();
}

function kubernetesStep(resource: string, { spec, status, data, metadata }: Body): (string | false | undefined)[] {
  if (resource === 'bottlerocketshadows') {
    return [spec?.attempt?.phase, !!spec?.permit && 'permit', spec?.attempt?.recorded && 'recorded'];
  }
  if (resource === 'bottlerocketshadows/status') {
    return [status?.current_state, status?.claim?.stage, ...flags(HOST_FLAGS, status?.host)];
  }
  if (resource === 'nodes') {
    if (spec?.unschedulable !== undefined) return [spec.unschedulable ? 'cordon' : 'uncordon'];
    return [spec?.taints ? 'taint' : metadata?.labels ? 'label' : 'annotations'];
  }
  if (resource === 'leases')
    return [spec?.holderIdentity === null ? 'release' : spec?.acquireTime ? 'acquire' : 'renew'];
  const ledger = data?.['ledger.json'];
  if (ledger === undefined) return [];
  const [slot] = Object.values((JSON.parse(ledger) as { slots?: Record<string, object> }).slots ?? {});
  return ['ledger', slot ? 'slot' : 'no slot', ...flags(SLOT_FLAGS, slot)];
}

/** Such as `pods/eviction`, from a path of the Kubernetes API. */
export function resourceOf(path: string): string {
  const [resource, , subresource] = path
    .replace(/\?.*/, '')
    .replace(/^\/(api|apis\/[^/]+)\/[^/]+\/(namespaces\/[^/]+\/)?/, '')
    .split('/');
  return [resource, subresource].filter(Boolean).join('/');
}

/**
 * Names each call by the step of an update that it is, whatever the node or version, so that a call recorded in one
 * update can be found again in another. A crash point is such a name.
 */
export class Points {
  readonly #names = new WeakMap<Call, string>();
  readonly #lastHostAction = new WeakMap<Caller, string>();

  /** Calls have to be named in the order in which they were made. */
  of(call: Call): string {
    const name = this.#names.get(call) ?? [call.caller.program, ...this.#describe(call)].filter(Boolean).join(' ');
    this.#names.set(call, name);
    return name;
  }

  #describe(call: Call): (string | false | undefined)[] {
    const { caller, peer, method, path } = call;
    const route = path.replace(/\?.*/, '');
    const body = JSON.parse(call.body || '{}') as Body;
    switch (peer) {
      case 'kubernetes':
        return [isStream(call) ? 'WATCH' : method, resourceOf(path), ...kubernetesStep(resourceOf(path), body)];
      case 'apiserver':
        return [method, route, body.stage, ...flags(HOST_FLAGS, body.host)];
      case 'host':
        if (method === 'GET') return [method, route, 'after', this.#lastHostAction.get(caller) ?? 'start'];
        this.#lastHostAction.set(caller, route);
        return [method, route];
    }
  }
}

/** Writes, and every call to a host. */
export function isCrashPoint({ peer, method }: Call): boolean {
  return peer === 'host' || method !== 'GET';
}
