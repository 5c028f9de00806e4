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

const CLOSED_PORT = 1;

const agents = new Map<number, AbortController>();
let apiservers: Endpoint[] = [];

function start(id: number, env: Record<string, string>, logFile: string): void {
  const { apiserver: service, ...options } = agentOptions(env);
  // As a Service does, this picks a ready replica for each connection, and refuses if there is none. Going through the
  // sandbox's own proxy would use up its file descriptors.
  let chosen: Endpoint = service;
  const apiserver = {
    ...service,
    get host(): string {
      chosen = apiservers[randomInt(Math.max(1, apiservers.length))] ?? { host: service.host, port: CLOSED_PORT };
      return chosen.host;
    },
    get port(): number {
      return chosen.port;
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
