import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
// The package's index loads every API class, which takes twice as long.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { Authorization, Credentials } from './credentials.ts';

export interface KubeconfigChoice {
  /** One file. Without it: KUBECONFIG, ~/.kube/config, then the pod's service account. */
  kubeconfig?: string;
  context?: string;
}

export interface KubeconfigCredentials extends Credentials {
  context: string;
  /** The context's own, if it has one. */
  namespace: string | undefined;
}

/** The name of the context that the library invents, for http://localhost:8080, when it finds no configuration. */
const INVENTED_CONTEXT = 'loaded-context';

/** Long enough that one command runs an exec plugin once; short enough for a token that is about to expire. */
const REUSE_MS = 30_000;

export function kubeconfigCredentials(choice: KubeconfigChoice = {}): KubeconfigCredentials {
  const config = load(choice.kubeconfig);
  const context = choice.context ?? config.getCurrentContext();
  const chosen = config.getContextObject(context);
  if (chosen === null) {
    const problem = context ? `has no context "${context}"` : 'has no current context';
    const known = config.getContexts().map(({ name }) => name);
    throw new Error(`The kubeconfig ${problem}. Its contexts: ${known.join(', ') || 'none'}.`);
  }
  config.setCurrentContext(context);
  const cluster = config.getCurrentCluster();
  if (cluster === null) throw new Error(`The kubeconfig has no cluster "${chosen.cluster}", for context "${context}".`);

  let last: { authorization: Promise<Authorization>; at: number } | undefined;
  return {
    server: cluster.server,
    context,
    namespace: chosen.namespace,
    authorize: () => {
      if (last === undefined || performance.now() - last.at > REUSE_MS) {
        last = { authorization: authorize(config), at: performance.now() };
      }
      return last.authorization;
    },
  };
}

function load(file: string | undefined): KubeConfig {
  const config = new KubeConfig();
  try {
    if (file === undefined) config.loadFromDefault(undefined, true);
    else config.loadFromFile(file);
  } catch (cause) {
    // The lines after the first quote the file, which holds keys. So would the cause.
    const [problem] = (cause as Error).message.split('\n');
    // eslint-disable-next-line preserve-caught-error
    throw new Error(`Cannot read the kubeconfig${file === undefined ? '' : ` ${file}`}: ${problem ?? ''}`);
  }
  if (config.getCurrentContext() === INVENTED_CONTEXT) {
    throw new Error('Found no kubeconfig. Set KUBECONFIG, or pass --kubeconfig.');
  }
  return config;
}

async function authorize(config: KubeConfig): Promise<Authorization> {
  const options: RequestOptions = {};
  try {
    await config.applyToHTTPSOptions(options);
  } catch (cause) {
    throw new Error(`Cannot get the kubeconfig's credentials: ${(cause as Error).message.trim()}`, { cause });
  }
  const headers = (options.headers ?? {}) as OutgoingHttpHeaders;
  if (options.auth) headers.authorization = `Basic ${Buffer.from(options.auth).toString('base64')}`;
  // The library makes the right agent for certificates and proxies, but gives no way to ask for keep-alive.
  return { agent: Object.assign(options.agent as Agent, { keepAlive: true }), headers };
}
