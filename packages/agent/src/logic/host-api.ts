import { Version } from '@brupop/models/primitives';
import { backoffMs } from '@brupop/runtime/backoff';
import { errorText } from '@brupop/runtime/errors';
import { FatalError } from '@brupop/runtime/program';
import * as z from 'zod';
import type { Agent } from './agent.ts';
import { askHost, type HostRequest, type HostResponse, type Routine } from './effects.ts';
import { HostError } from './failures.ts';

// Unknown fields, states and commands are let through, so that a later Bottlerocket does not stop the agent.

export const Os = z.object({ version_id: Version, variant_id: z.string().max(128), arch: z.string().max(128) });

const Image = z.object({ version: z.string() });

export const UpdateStatus = z.object({
  update_state: z.string(),
  available_updates: z.array(z.string()),
  chosen_update: Image.nullish(),
  staging_partition: z.object({ image: Image, next_to_boot: z.boolean() }).nullish(),
  most_recent_command: z
    .object({
      cmd_type: z.string(),
      cmd_status: z.string(),
      timestamp: z.string(),
      exit_status: z.number().nullish(),
      stderr: z.string().nullish(),
    })
    .nullish(),
});
export type UpdateStatus = z.infer<typeof UpdateStatus>;

export const Settings = z.object({
  updates: z
    .object({ 'version-lock': z.string().max(128).optional(), 'ignore-waves': z.boolean().optional() })
    .optional(),
});

/** When the host's API server restarts it makes a new socket, which only a new container gets to see. */
export const STALE_SOCKET_MS = 120_000;

const HOST_BACKOFF = { firstMs: 20, maxMs: 5000 };

/** Repeats `request` until the host responds, so it must be safe to repeat. */
export function* callHost(agent: Agent, request: HostRequest): Routine<HostResponse> {
  const { world, hostOutage } = agent;
  const since = world.now();
  for (;;) {
    const reply = yield* askHost(request);
    if (reply.status !== undefined) {
      hostOutage.succeeded();
      return reply;
    }
    hostOutage.failed(reply.error);
    if (world.now() - since >= STALE_SOCKET_MS) {
      throw new FatalError(`the host API does not answer (${reply.error}); exiting to have its socket mounted afresh`);
    }
    yield* agent.sleep(backoffMs(hostOutage.failures, HOST_BACKOFF, world.random));
  }
}

export function refusal({ method, path }: HostRequest, { status, body }: HostResponse): HostError {
  return new HostError(`the host answered ${method} ${path} with ${status}: ${body}`);
}

export function parseResponse<T>(schema: z.ZodType<T>, request: HostRequest, response: HostResponse): T {
  if (response.status !== 200) throw refusal(request, response);
  try {
    return schema.parse(JSON.parse(response.body));
  } catch (error) {
    const detail = error instanceof z.ZodError ? z.prettifyError(error) : errorText(error);
    throw new HostError(`the host's answer to ${request.method} ${request.path} makes no sense: ${detail}`);
  }
}

export function* readHost<T>(agent: Agent, path: string, schema: z.ZodType<T>): Routine<T> {
  const request: HostRequest = { method: 'GET', path };
  return parseResponse(schema, request, yield* callHost(agent, request));
}
