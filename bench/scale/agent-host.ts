// A process that runs many agents, each on the agent's real code with connections of its own.
import { randomInt } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { runAgent } from '@brupop/agent/run-agent';
import { agentOptions } from '@brupop/agent/settings';
import { createLogger } from '@brupop/runtime/log';

export interface Endpoint {
  host: string;
  port: number;
}

export type AgentHostMessage =
  | { kind: 'start'; id: number; env: Record<string, string>; logFile: string }
  | { kind: 'kill'; id: number }
  | { kind: 'apiservers'; ready: Endpoint[] };

const agents = new Map<number, AbortController>();
let apiservers: Endpoint[] = [];

function start(id: number, env: Record<string, string>, logFile: string): void {
  const { apiserver: service, ...options } = agentOptions(env);
  // Each agent keeps to one ready replica. Going through the sandbox's Service proxy would use up its file descriptors.
  let chosen: Endpoint = service;
  const endpoint = (): Endpoint => {
    if (!apiservers.some(({ host }) => host === chosen.host)) {
      chosen = apiservers[randomInt(Math.max(1, apiservers.length))] ?? service;
    }
    return chosen;
  };
  const apiserver = {
    ...service,
    get host(): string {
      return endpoint().host;
    },
    get port(): number {
      return endpoint().port;
    },
  };
  const life = new AbortController();
  agents.set(id, life);
  const write = (line: string): void => {
    if (!life.signal.aborted) appendFileSync(logFile, line);
  };
  void runAgent({ ...options, apiserver, log: createLogger('agent', env, { write }), stopGraceMs: 0 }, life.signal);
}

process.on('disconnect', () => process.exit());
process.on('message', (message: AgentHostMessage) => {
  if (message.kind === 'start') start(message.id, message.env, message.logFile);
  else if (message.kind === 'apiservers') apiservers = message.ready;
  else {
    agents.get(message.id)?.abort();
    agents.delete(message.id);
  }
});
